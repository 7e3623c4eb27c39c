import type { PseudoTtyOptions } from 'ssh2';
import { ReacherError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';

/** Tall enough that a pager which quits on a short text does so. Without echo, what is typed stays out of the output. */
export const TERMINAL: PseudoTtyOptions = { term: 'xterm', cols: 200, rows: 1_000, modes: { ECHO: 0 } };

/** Linux silently drops what follows in a line that is typed. */
const MAX_LINE_BYTES = 4_095;
const END_OF_INPUT = '\x04';
const MAX_HELD_BYTES = 4_096;

const [ESC, BEL] = ['\x1b', '\x07'];
/** ECMA-48, section 5: a control sequence, a control string such as a window's title, or a short escape. */
const CODE = new RegExp(
  `${ESC}(?:\\[[0-?]*[ -/]*[@-~]|[\\]PX^_][^${BEL}${ESC}]*(?:${BEL}|${ESC}\\\\)|[ -/]*[0-~])|[${BEL}\x0e\x0f]`,
  'g',
);
const UNFINISHED = new RegExp(`(?:${ESC}(?:\\[[0-?]*[ -/]*|[\\]PX^_][^${BEL}${ESC}]*${ESC}?|[ -/]*))$`);

/** What to type for `stdin`. A terminal has no end of its own: Ctrl-D sends an unfinished line, and then the end. */
export function typed(stdin: string, os: Host['os']): string {
  if (os === 'windows') return stdin;
  if (stdin.split(/[\r\n]/).some((line) => Buffer.byteLength(line) > MAX_LINE_BYTES)) {
    throw new ReacherError('invalid_input', `With tty, a line of stdin has at most ${MAX_LINE_BYTES} bytes`, {
      hint: 'Nothing was run. Send data without tty.',
    });
  }
  return stdin + END_OF_INPUT.repeat(stdin === '' || /[\r\n]$/.test(stdin) ? 1 : 2);
}

/** Turns a terminal's output into plain lines, wherever its packets are cut. This comes before secrets are looked for. */
export function createStripper(): { write(bytes: Buffer): Buffer; end(): Buffer } {
  let [heldCode, heldReturn] = ['', ''];
  return {
    write(bytes) {
      const text = heldCode + bytes.toString('latin1');
      heldCode = UNFINISHED.exec(text.slice(-MAX_HELD_BYTES))?.[0] ?? '';
      const plain = heldReturn + text.slice(0, text.length - heldCode.length).replace(CODE, '');
      const lines = plain.replace(/\r+/g, '\r').replaceAll('\r\n', '\n');
      heldReturn = lines.endsWith('\r') ? '\r' : '';
      return Buffer.from(lines.slice(0, lines.length - heldReturn.length), 'latin1');
    },
    end: () => Buffer.from(heldReturn),
  };
}
