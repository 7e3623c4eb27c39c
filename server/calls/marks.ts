import type { Call } from '../core/call.js';
import { ReacherError } from '../core/errors.js';
import { isObject } from '../core/formats/json.js';
import { REDACTED } from '../core/secrets.js';
import type { Arguments } from '../core/tool.js';

/** Keeps a write from putting the mark over the value that it stood for. It reads every argument, at any depth. */
export function refuseMarks(args: Arguments, holdsMark: (text: string) => boolean): void {
  const name = argumentWith(args, holdsMark);
  if (!name) return;
  throw new ReacherError('invalid_input', `${name} holds ${REDACTED}, which would be written in place of a secret`, {
    hint: 'Nothing was changed. Send only the fields or lines that you mean to change, and leave the marked ones out.',
  });
}

/** Members choose their own secrets, so one could store `x; reboot` and have an admin approve `echo [REDACTED]`. */
export function refuseHiddenSyntax(args: Arguments, { scrub }: Call): void {
  const syntaxOf = (text: string): string => text.replace(/[^\s;|&$`'"()<>]+/g, '');
  const name = argumentWith(args, (text) => syntaxOf(scrub(text)) !== syntaxOf(text));
  if (!name) return;
  throw new ReacherError('holds_secret', `${name} holds a stored secret, so an admin could not see what would run`, {
    hint: 'Nothing was run. Leave the secret out, or have the target read it from a file or a variable of its own.',
  });
}

function argumentWith(args: Arguments, test: (text: string) => boolean): string | undefined {
  function holds(value: unknown): boolean {
    if (typeof value === 'string') return test(value);
    if (Array.isArray(value)) return value.some(holds);
    return isObject(value) && Object.entries(value).some(([key, item]) => test(key) || holds(item));
  }
  return Object.keys(args).find((name) => holds(args[name]));
}
