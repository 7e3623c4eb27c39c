import { generateKeyPairSync, randomBytes, randomUUID } from 'node:crypto';
import { ReacherError } from '../core/errors.js';
import { createVault } from './seal.js';

export interface WrappedKey {
  name: string;
  wrapped: Uint8Array;
}

/** Each purpose has its own key. The master key only wraps them. */
export interface Keyring {
  data: Buffer;
  audit: Buffer;
  cookies: Buffer;
  /** The private JWK that signs access tokens. */
  signing: Buffer;
}

export function generateKeyring(masterKey: Uint8Array): WrappedKey[] {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signing = { ...privateKey.export({ format: 'jwk' }), kid: randomUUID(), alg: 'ES256', use: 'sig' };
  const keys: Keyring = {
    data: randomBytes(32),
    audit: randomBytes(32),
    cookies: randomBytes(32),
    signing: Buffer.from(JSON.stringify(signing)),
  };
  const master = createVault(masterKey);
  return Object.entries(keys).map(([name, key]) => ({ name, wrapped: master.seal(key, ['key', name]) }));
}

export function openKeyring(masterKey: Uint8Array, keys: readonly WrappedKey[]): Keyring {
  const master = createVault(masterKey);
  const open = (name: keyof Keyring): Buffer => {
    try {
      return master.open(keys.find((key) => key.name === name)?.wrapped ?? new Uint8Array(), ['key', name]);
    } catch {
      throw new ReacherError('invalid_setting', 'The master key is not the one this database was created with', {
        hint: 'Set REACHER_MASTER_KEY to the original key, or put master.key back in the data directory.',
      });
    }
  };
  return { data: open('data'), audit: open('audit'), cookies: open('cookies'), signing: open('signing') };
}
