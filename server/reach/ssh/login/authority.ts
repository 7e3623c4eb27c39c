import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign } from 'node:crypto';
import { describeKey } from '../../../core/host.js';
import type { AuthorityKeys } from '../../../core/ports/ssh.js';
import type { Vault } from '../../../core/services.js';
import { strings } from './packets.js';

const BINDING = ['ssh-authority'];
const ED25519 = 'ssh-ed25519';

/** An ed25519 key that speaks SSH's formats (RFC 8709). */
export interface SigningKey {
  /** The bare public key. */
  point: Buffer;
  blob: Buffer;
  sign(data: Buffer): Buffer;
}

export interface Authority extends AuthorityKeys {
  open(sealed: Uint8Array): SigningKey;
}

export const newSigningKey = (): SigningKey => signingKeyOf(generateKeyPairSync('ed25519').privateKey);

function signingKeyOf(key: KeyObject): SigningKey {
  const point = createPublicKey(key).export({ format: 'der', type: 'spki' }).subarray(-32);
  return { point, blob: strings(ED25519, point), sign: (data) => strings(ED25519, sign(null, data, key)) };
}

export function createAuthority(vault: Vault): Authority {
  const open = (sealed: Uint8Array): SigningKey => signingKeyOf(createPrivateKey(vault.open(sealed, BINDING)));
  return {
    open,
    generate: () =>
      vault.seal(generateKeyPairSync('ed25519').privateKey.export({ format: 'pem', type: 'pkcs8' }), BINDING),
    describe(sealed) {
      const { blob } = open(sealed);
      return {
        publicKey: `${ED25519} ${blob.toString('base64')} reacher-ca`,
        fingerprint: describeKey(blob).fingerprint,
      };
    },
  };
}
