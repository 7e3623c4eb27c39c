import { randomBytes } from 'node:crypto';
import { ReacherError } from '../../../core/errors.js';
import { commandLine, pathWord } from '../command-line.js';
import { type Channel, noShell, type Place, withChannel } from './channel.js';
import { fileFailure } from './failures.js';

const MAX_LINE_BYTES = 64 * 1024;

export interface RemoteFile extends Place {
  path: string;
  cwd?: string;
}

/** Our side of one of the scripts. */
export interface Dialogue extends Pick<Channel, 'write' | 'endInput'> {
  /** The script's next line. It throws if the script has given up or is gone. */
  answer(): Promise<string>;
  /** What follows the last answer. It throws at its end, unless the script has succeeded. */
  rest(): AsyncGenerator<Buffer>;
  /** Waits for the script to succeed, and gives its stderr. */
  finish(): Promise<string>;
}

export function nameOf({ path, login }: RemoteFile): string {
  return `${path} on ${login.machine.host}`;
}

/**
 * The line means the same to sh, zsh, fish and csh. The script follows on stdin once the shell has greeted, so a forced
 * command never gets it. dd takes no byte beyond the script, and the braces keep half of one from running.
 */
export function converse<T>(remote: RemoteFile, script: string, work: (it: Dialogue) => Promise<T>): Promise<T> {
  const { login, path, cwd } = remote;
  const greeting = `reacher-${randomBytes(8).toString('hex')}`;
  const whole = Buffer.from(`{ ${script}\n}`);
  const inner = `test -z "$SSH_ORIGINAL_COMMAND" && echo $0 && eval "$(dd bs=1 count=${whole.length} 2>/dev/null)"`;
  const own = `exec /bin/sh -c '${inner}' ${greeting} ${pathWord(path)}`;
  const { command } = commandLine({ hostname: login.machine.host, shell: 'cmd', command: own, cwd }, 'posix');

  return withChannel(remote, { command, whose: 'ours' }, async (channel) => {
    const { line, rest } = readerOf(channel.stdout);
    async function finish(word?: string): Promise<string> {
      channel.endInput();
      for await (const _ of rest());
      const { status, exitCode } = await channel.ending();
      const { stderr } = channel.stderr();
      if (word === undefined && exitCode === 0) return stderr;
      if (word || status !== 'lost') throw fileFailure(word ?? '', nameOf(remote), stderr);
      throw new ReacherError('connection_lost', `The connection to ${login.machine.host} was lost`);
    }

    // Login scripts may print before the greeting.
    let heard = await line();
    while (heard !== undefined && !heard.endsWith(greeting)) heard = await line();
    if (heard === undefined) {
      if ((await channel.ending()).status === 'lost') await finish();
      const { stderr } = channel.stderr();
      throw cwd && stderr.includes(cwd) ? fileFailure('no_directory', nameOf(remote), stderr) : noShell(login);
    }
    await channel.write(whole);

    return work({
      write: channel.write,
      endInput: channel.endInput,
      finish: () => finish(),
      async answer() {
        const said = (await line()) ?? 'error ';
        return said.startsWith('error ') ? finish(said.slice('error '.length)) : said;
      },
      async *rest() {
        yield* rest();
        if ((await channel.ending()).exitCode !== 0) await finish();
      },
    });
  });
}

function readerOf(stream: AsyncIterable<Buffer>): { line(): Promise<string | undefined>; rest: Dialogue['rest'] } {
  const pieces = stream[Symbol.asyncIterator]();
  let pending = Buffer.alloc(0);
  return {
    async line() {
      while (!pending.includes('\n')) {
        const { done, value } = await pieces.next();
        if (done) return undefined;
        pending = Buffer.concat([pending.subarray(-MAX_LINE_BYTES), value]);
      }
      const end = pending.indexOf('\n');
      const text = pending.toString('utf8', 0, end);
      pending = pending.subarray(end + 1);
      return text;
    },
    async *rest() {
      const first = pending;
      pending = Buffer.alloc(0);
      yield first;
      for (let next = await pieces.next(); !next.done; next = await pieces.next()) yield next.value;
    },
  };
}
