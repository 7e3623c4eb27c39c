import type { Redirection } from 'unbash';
import { ANY, names, type Word } from './command.js';
import { expandWord, hereDocText } from './posix-words.js';

const HARMLESS_TARGETS = names('/dev/null /dev/stdout /dev/stderr');

interface Redirects {
  files: Word[];
  /** False when one of them writes to a file or opens a socket. */
  plain: boolean;
  /** The here-document or here-string that is the command's standard input. */
  stdin?: Word;
}

export function readRedirects(redirects: readonly Redirection[], home: string): Redirects {
  const files: Word[] = [];
  let plain = true;
  let stdin: Word | undefined;
  for (const redirect of redirects) {
    const { descriptor, operator } = redirect;
    const targets =
      redirect.type === 'HereDoc' ? [hereDocText(redirect)] : redirect.target ? expandWord(redirect.target, home) : [];
    const feedsStdin = descriptor
      ? descriptor.type === 'FileDescriptor' && descriptor.value === 0
      : operator.startsWith('<');
    if (feedsStdin) stdin = redirect.type === 'Redirect' || targets.length > 1 ? undefined : targets[0];
    if (redirect.type !== 'Redirect') continue;
    for (const target of targets) {
      if (HARMLESS_TARGETS.has(target.shape) || (operator.endsWith('&') && /^(\d+-?|-)$/.test(target.shape))) continue;
      files.push(target);
      // Bash opens a socket for `< /dev/tcp/host/port`.
      if (operator !== '<' || target.shape.includes(ANY) || /^\/dev\/(tcp|udp)\//.test(target.shape)) plain = false;
    }
  }
  return { files, plain, stdin };
}
