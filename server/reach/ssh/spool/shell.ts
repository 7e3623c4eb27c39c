import { randomBytes } from 'node:crypto';
import type { ClientChannel } from 'ssh2';
import { SHELL_PREFIX } from '../kill.js';
import { afterReading, isConnected } from '../liveness.js';
import { pace } from '../pace.js';
import type { Transport } from '../transport.js';
import { FUNCTIONS } from './script.js';

/** A shell that owes an answer and says nothing for this long is on a dead connection. Login scripts may be slow. */
const SILENCE_MS = 20_000;
const MAX_LINE_BYTES = 1_000;

/** Hears what the shell says. What it returns gets the bytes that follow those words. */
export type Listener = (words: string[]) => ((bytes: Buffer) => void) | undefined;

/** A `/bin/sh` on a host that knows our functions. */
export interface Shell {
  /** Resolves once the shell has run the line, or to false if it is gone. One line at a time. */
  ask(line: string, listener?: Listener, silenceMs?: number): Promise<boolean>;
  /** Sends what needs no answer. */
  write(bytes: Buffer | string): void;
  /** Called when a command's supervisor has news, which it signals on stderr. */
  onNews: (() => void) | undefined;
  readonly isOpen: boolean;
  close(): void;
}

/**
 * `no session`: nothing was sent. `wrapped`: a forced command passed our line on to a shell. `declined`: whatever runs
 * this login's commands did not run ours.
 */
export type Refusal = 'no session' | 'wrapped' | 'declined' | 'silent';

/**
 * Starts the shell. The line means the same to sh, zsh, fish and csh, and a restricted shell refuses it. A forced
 * command must see each command as it was written, so under one it ends at once. Nothing is sent until it has greeted.
 */
export function openShell({ client, socket }: Transport): Promise<Shell | Refusal> {
  if (!isConnected(socket)) return Promise.resolve('no session');
  const name = SHELL_PREFIX + randomBytes(12).toString('hex');
  const inner =
    'test -z "$SSH_ORIGINAL_COMMAND" && echo "$0 listens" && exec /bin/sh -s "$0" "$1"; echo "$0 is wrapped"';
  return new Promise((resolve) => {
    let giveUp = (): void => void socket.destroy();
    const silence = setTimeout(() => giveUp(), SILENCE_MS);
    const settle = (result: Shell | Refusal): void => {
      clearTimeout(silence);
      resolve(result);
    };
    client.exec(`exec /bin/sh -c '${inner}' ${name} "$0"`, (error, channel) => {
      if (error) return settle('no session');
      giveUp = () => {
        settle('silent');
        channel.close();
      };
      let heard = '';
      let refusal: Refusal = 'declined';
      const greet = (bytes: Buffer): void => {
        heard = heard.slice(-100) + bytes.toString('latin1');
        if (heard.includes(`${name} is wrapped\n`)) refusal = 'wrapped';
        if (!heard.includes(`${name} listens\n`)) return;
        channel.off('data', greet);
        settle(speakTo(channel, () => socket.destroy()));
      };
      channel.on('data', greet).stderr.resume();
      channel.on('close', () => setImmediate(() => settle(socket.writable ? refusal : 'no session')));
    });
  });
}

function speakTo(channel: ClientChannel, hangUp: () => void): Shell {
  // This marks the shell's own lines. It is in no file and no argument, so no command can print it.
  const secret = randomBytes(16).toString('hex');
  let question: { listener?: Listener; silence?: NodeJS.Timeout; settle(answered: boolean): void } | undefined;
  let isOpen = true;

  function settle(answered: boolean): void {
    clearTimeout(question?.silence);
    question?.settle(answered);
    question = undefined;
  }

  const split = createSplitter(`\n${secret} `, (words) =>
    words[0] === 'done' ? void settle(true) : question?.listener?.(words),
  );
  const shell: Shell = {
    ask(line, listener, silenceMs = SILENCE_MS) {
      if (!isOpen) return Promise.resolve(false);
      // The braces keep a line that arrives in part from being run.
      channel.write(`{ ${line}\nr_say done; }\n`);
      return new Promise((resolve) => {
        const check = (): unknown => question === asked && hangUp();
        const silence = Number.isFinite(silenceMs) ? afterReading(silenceMs, check) : undefined;
        const asked = { listener, silence, settle: resolve };
        question = asked;
      });
    },
    write: (bytes) => void channel.write(bytes),
    onNews: undefined,
    get isOpen() {
      return isOpen;
    },
    close: () => void channel.end(),
  };
  channel.on('data', (bytes: Buffer) => {
    question?.silence?.refresh();
    split(bytes);
  });
  pace(channel);
  channel.stderr.on('data', () => shell.onNews?.());
  for (const event of ['end', 'close']) {
    channel.on(event, () => {
      isOpen = false;
      settle(false);
    });
  }
  channel.write(`r_say() { printf '\\n%s\\n' "${secret} $*"; }\n${FUNCTIONS}`);
  return shell;
}

/** Splits a stream into lines that begin with `mark`, and the bytes between them. */
export function createSplitter(mark: string, listener: Listener): (bytes: Buffer) => void {
  let pending = Buffer.alloc(0);
  let sink: ReturnType<Listener>;
  const pass = (length: number): void => {
    if (length > 0) sink?.(pending.subarray(0, length));
    pending = pending.subarray(Math.max(length, 0));
  };
  return (bytes) => {
    pending = Buffer.concat([pending, bytes]);
    for (let at = pending.indexOf(mark); at >= 0; at = pending.indexOf(mark)) {
      pass(at);
      const end = pending.indexOf('\n', mark.length);
      if (end < 0) return pass(pending.length > MAX_LINE_BYTES ? pending.length : 0);
      sink = listener(pending.toString('latin1', mark.length, end).split(' '));
      pending = pending.subarray(end + 1);
    }
    pass(pending.length - mark.length);
  };
}
