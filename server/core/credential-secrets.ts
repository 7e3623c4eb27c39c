import type { Auth } from './connection-auth.js';
import { fieldsOf, hasParts, partsSchema } from './credential-fields.js';

/** Anything shorter is a placeholder such as `x`, and scrubbing it would shred the reply. */
const MIN_PASSWORD_CHARS = 4;
/** Beside a shorter password, the user name is likely to be the key. */
const MIN_REAL_PASSWORD_CHARS = 6;
const MIN_KEY_CHARS = 16;
/** The parts of any credential that are names, ids or times. */
const SHOWN_PARTS = ['username', 'client_id', 'access_key_id', 'renew_at', 'rejected_at'];

/** What is secret in the text that a connection's credential is sealed as. */
export function secretsIn(text: string, auth: Auth): string[] {
  if (hasParts(auth)) {
    const parts = partsSchema.parse(JSON.parse(text));
    const names = fieldsOf(auth).flatMap(({ name, secret }) => (secret ? name : []));
    return [...names, 'access_token', 'refresh_token'].flatMap((name) => parts[name] ?? []);
  }
  // Of `user:password` either half may be the key.
  const [, user = '', password = ''] = /^([^:]*):(.*)$/.exec(text) ?? [];
  const looksLikeKey =
    password.length < MIN_REAL_PASSWORD_CHARS
      ? user.length >= MIN_REAL_PASSWORD_CHARS
      : user.length >= MIN_KEY_CHARS && /\d/.test(user);
  const userIsKey = auth.type === 'basic' && !user.includes('@') && looksLikeKey;
  return [text, password.length >= MIN_PASSWORD_CHARS ? password : '', userIsKey ? user : ''].filter(Boolean);
}

/** The same whatever the style, so that it also holds for a credential whose connection is switched off. */
export function secretsOfAnyStyle(text: string): string[] {
  try {
    const parts = Object.entries(partsSchema.parse(JSON.parse(text)));
    return [text, ...parts.flatMap(([name, value]) => (SHOWN_PARTS.includes(name) ? [] : value))];
  } catch {
    return secretsIn(text, { type: 'basic' });
  }
}
