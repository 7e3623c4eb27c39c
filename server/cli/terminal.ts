import { createReadStream } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { messageOf, ReacherError } from '../core/errors.js';
import { fileText, MAX_TEXT_BYTES } from '../core/formats/file-text.js';
import { visible } from '../core/formats/text.js';

/** What a script would capture. */
export function print(line: string): void {
  process.stdout.write(`${line}\n`);
}

/** What only a person needs. */
export function tell(line: string): void {
  process.stderr.write(`${line}\n`);
}

/** For a person to read, so characters that cannot be seen are spelt out. */
export function printJson(value: unknown): void {
  print(visible(JSON.stringify(value, null, 2)));
}

export function warn(warning: string | undefined): void {
  if (warning) tell(`Warning: ${visible(warning)}`);
}

export function printTable(rows: readonly Record<string, unknown>[], columns: readonly string[]): void {
  if (rows.length === 0) {
    tell('None.');
    return;
  }
  const cell = (value: unknown): string => {
    const shown =
      typeof value === 'object' && value && !Array.isArray(value) ? JSON.stringify(value) : String(value ?? '');
    return visible(shown).replaceAll('\n', '⏎') || '-';
  };
  const lines = [
    columns.map((name) => name.replace(/[A-Z]/g, ' $&').toUpperCase()),
    ...rows.map((row) => columns.map((name) => cell(row[name]))),
  ];
  const widths = columns.map((_, i) => lines.reduce((width, line) => Math.max(width, line[i]?.length ?? 0), 0));
  for (const line of lines)
    print(
      line
        .map((it, i) => it.padEnd(widths[i] ?? 0))
        .join('  ')
        .trimEnd(),
    );
}

/** From stdin or a hidden prompt, never from argv, which other users and the shell's history can read. */
export async function readSecret(prompt: string): Promise<string> {
  if (!process.stdin.isTTY) return text(process.stdin);
  process.stderr.write(`${prompt}: `);
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  const reader = createInterface({ input: process.stdin, output, terminal: true });
  try {
    return await reader.question('');
  } finally {
    reader.close();
    tell('');
  }
}

export async function readText(path: string): Promise<string> {
  const bytes = await buffer(createReadStream(path, { end: MAX_TEXT_BYTES })).catch((cause: unknown) => {
    throw new ReacherError('invalid_input', `Cannot read ${path}: ${messageOf(cause)}`);
  });
  return fileText(path, bytes);
}

/** Writes a reply to a private file. An earlier file of that name is replaced only by a whole one. */
export async function writeWhole(path: string, { body }: Response, what: string): Promise<void> {
  const draft = `${path}.part`;
  try {
    await writeFile(draft, body ?? '', { mode: 0o600, flush: true });
    await rename(draft, path);
  } catch (cause) {
    await rm(draft, { force: true });
    throw new ReacherError('unavailable', `${what} was not written: ${messageOf(cause)}`);
  }
}
