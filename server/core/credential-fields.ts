import { z } from 'zod';
import { type Auth, SECRET_SLOT } from './connection-auth.js';
import { ReacherError } from './errors.js';

export const fieldSchema = z.object({
  name: z.string(),
  label: z.string(),
  /** False for a name or an id, which a form may show as it is typed. */
  secret: z.boolean(),
  optional: z.boolean(),
});
export type Field = z.infer<typeof fieldSchema>;

/** A credential's values, by field name. */
export type Parts = Partial<Record<string, string>>;
export const partsSchema = z.record(z.string(), z.string());

const hidden = (name: string, label: string, optional = false): Field => ({ name, label, secret: true, optional });
const shown = (name: string, label: string): Field => ({ name, label, secret: false, optional: false });

/** What a person types in. With `oauth-code` that is the team's OAuth app; members get theirs by connecting. */
export function fieldsOf(auth: Auth): Field[] {
  switch (auth.type) {
    case 'none':
      return [];
    case 'bearer':
    case 'query':
      return [hidden('token', 'Token')];
    case 'header':
      return auth.headers.length > 1 ? auth.headers.map(({ name }) => hidden(name, name)) : [hidden('token', 'Token')];
    case 'basic':
      return [shown('username', 'User name or email'), hidden('password', 'Password or API token', true)];
    case 'oauth-client':
    case 'oauth-code':
      return [shown('client_id', 'Client ID'), hidden('client_secret', 'Client secret', auth.type === 'oauth-code')];
    case 'aws':
      return [
        shown('access_key_id', 'Access key ID'),
        hidden('secret_access_key', 'Secret access key'),
        hidden('session_token', 'Session token', true),
      ];
  }
}

/** Whether the credential is sealed as a JSON object of its parts, rather than as the one string that is sent. */
export function hasParts(auth: Auth): boolean {
  return auth.type !== 'basic' && fieldsOf(auth).length > 1;
}

/** Checks what a person gave, as named values or as one pasted text, and returns the text to seal. */
export function packCredential(auth: Auth, given: string | Record<string, string>): string {
  const fields = fieldsOf(auth);
  const parts: Parts = {};
  for (const [key, value] of typeof given === 'string' ? readPasted(auth, given.trim()) : Object.entries(given)) {
    const field = fieldNamed(fields, key);
    if (!field) throw invalid('A value has an unknown name', fields);
    if (value.trim()) parts[field.name] = value.trim();
  }
  const inHeader = ['bearer', 'header', 'aws'].includes(auth.type);
  for (const { name, optional } of fields) {
    const value = parts[name] ?? '';
    if (!value && !optional) throw invalid(`${name} is missing`, fields);
    if (/[\p{Cc}\p{Cs}]/u.test(value)) throw invalid(`${name} must be one line without control characters`, fields);
    if (inHeader && /[^ -~]/.test(value)) throw invalid(`${name} has a character that a header cannot carry`, fields);
  }
  if (hasParts(auth)) return JSON.stringify(parts);
  if (auth.type !== 'basic') return withoutScheme(auth, parts.token ?? '');
  if (parts.username?.includes(':')) throw invalid('A Basic user name cannot contain a colon', fields);
  return `${parts.username}:${parts.password ?? ''}`;
}

/** `AWS_ACCESS_KEY_ID`, `accessKeyId` and `access_key_id` are one name. */
function fieldNamed(fields: readonly Field[], key: string): Field | undefined {
  const plain = (name: string): string => name.toLowerCase().replace(/^aws|[^a-z0-9]/g, '');
  return fields.find(({ name }) => plain(name) === plain(key));
}

/** Several values come as a JSON object, as NAME=value lines, or one a line in the order of the fields. */
function readPasted(auth: Auth, text: string): [string, string][] {
  const fields = fieldsOf(auth);
  if (fields.length === 1) return [['token', text]];
  if (text.startsWith('{')) {
    try {
      return Object.entries(partsSchema.parse(JSON.parse(text)));
    } catch {
      throw invalid('This is not a JSON object of strings', fields);
    }
  }
  const lines = text.split(/[\r\n]+/).filter((it) => it.trim());
  // A profile of ~/.aws/credentials starts with its name in brackets.
  const named = lines.slice(/^\[.*\]\s*$/.test(lines[0] ?? '') ? 1 : 0).map((it): [string, string] => {
    const [, name = '', value = ''] = /^\s*(?:export )?([\w-]+) ?[=:](.*)$/.exec(it) ?? [];
    return [name, value.trim().replace(/^(["'])(.*)\1$/, '$2')];
  });
  const isPair = auth.type === 'basic' && lines.length === 1;
  if (!isPair && named.some(([name]) => fieldNamed(fields, name))) return named;
  const values = isPair ? /^([^:]*):(.*)$/.exec(text)?.slice(1) : lines;
  if (!values) throw invalid('Basic needs user:password, with the colon even when the password is empty', fields);
  if (values.length > fields.length) throw invalid('There are more lines than fields', fields);
  return values.map((value, index) => [fields[index]?.name ?? '', value]);
}

/** People paste a header's whole value, such as `Bearer abc`. */
function withoutScheme(auth: Auth, token: string): string {
  if (auth.type === 'bearer') return token.replace(/^(authorization: *)?bearer +/i, '');
  const [before = ''] = auth.type === 'header' ? (auth.headers[0]?.template.split(SECRET_SLOT) ?? []) : [];
  return before.includes(' ') && token.startsWith(before) ? token.slice(before.length) || token : token;
}

/** Never quotes the input: any part of it may be the secret. */
function invalid(message: string, fields: readonly Field[]): ReacherError {
  const names = fields.map(({ name, optional }) => (optional ? `${name} (optional)` : name));
  return new ReacherError('invalid_input', message, { hint: `This credential has: ${names.join(', ')}.` });
}
