import { randomUUID } from 'node:crypto';
import type { Scrubber } from '../../../core/call.js';
import { ReacherError } from '../../../core/errors.js';
import { REDACTED } from '../../../core/secrets.js';
import { diffOf } from './diff.js';
import { type Masked, unmask } from './text.js';

/** A diff with a mark for each secret. A line where one secret takes the place of another is shown as changed. */
export function maskedDiff(path: string, before: Masked | undefined, after: Masked): string {
  const tag = randomUUID();
  const numbers = new Map<string, number>();
  function numbered(secret: string): string {
    const number = numbers.get(secret) ?? numbers.size;
    numbers.set(secret, number);
    return `${tag}:${number};`;
  }
  const diff = diffOf(path, before && unmask(before, numbered), unmask(after, numbered));
  return diff.replace(new RegExp(`${tag}:\\d+;`, 'g'), REDACTED);
}

/**
 * The new text as an approver may see it. Members choose their own secrets, so one could store a command and put it
 * together from harmless pieces. So what is hidden must come whole from the old text or from an argument, where the
 * pipeline has seen it. What the member typed and only looks like a key is shown, since a command could hide there too.
 */
export function asShown(after: Masked, from: Record<'old' | 'typed', string[]>, scrubStored: Scrubber): Masked {
  const plain = (secret: string): string => secret.replaceAll('\r\n', '\n');
  const [old, typed] = [new Set(from.old.map(plain)), new Set(from.typed.map(plain))];
  const hidden: string[] = [];
  const text = unmask(after, (secret) => {
    if (!old.has(plain(secret))) {
      if (!typed.has(plain(secret))) throw assembled();
      if (!scrubStored(secret).includes(REDACTED)) return secret;
    }
    hidden.push(secret);
    return REDACTED;
  });
  return { text, hidden };
}

function assembled(): ReacherError {
  return new ReacherError('holds_secret', 'This change would put a secret together, which its diff cannot show', {
    hint: 'Nothing was changed. Leave the secret out.',
  });
}
