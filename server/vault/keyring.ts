import { generateKeyPairSync, randomBytes, randomUUID } from 'node:crypto';
import { createVault } from './seal.js';

export interface WrappedKey {
  name: string;
  wrapped: Uint8Array;
}

/** Each purpose has its own key. The master key only wraps them, so changing it changes nothing else. */
export interface Keyring {
  data: Buffer;
  audit: Buffer;
  cookies: Buffer;
  /** The private JWK that signs access tokens. */
  signing: Buffer;
}

export function generateKeyring(): Keyring {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signing = { ...privateKey.export({ format: 'jwk' }), kid: randomUUID(), alg: 'ES256', use: 'sig' };
  return {
    data: randomBytes(32),
    audit: randomBytes(32),
    cookies: randomBytes(32),
    signing: Buffer.from(JSON.stringify(signing)),
  };
}

export function wrapKeyring(masterKey: Uint8Array, keyring: Keyring): WrappedKey[] {
  const master = createVault(masterKey);
  return Object.entries(keyring).map(([name, key]) => ({ name, wrapped: master.seal(key, ['key', name]) }));
}

/** Undefined for the wrong master key. */
export function openKeyring(masterKey: Uint8Array, keys: readonly WrappedKey[]): Keyring | undefined {
  const master = createVault(masterKey);
  const open = (name: keyof Keyring): Buffer =>
    master.open(keys.find((key) => key.name === name)?.wrapped ?? new Uint8Array(), ['key', name]);
  try {
    return { data: open('data'), audit: open('audit'), cookies: open('cookies'), signing: open('signing') };
  } catch {
    return undefined;
  }
}
