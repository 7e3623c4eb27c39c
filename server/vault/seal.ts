import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import type { Vault } from '../core/services.js';

// Sealed data is: format (1 byte), nonce (12), tag (16), AES-256-GCM ciphertext.
const FORMAT = 1;
const TAG_AT = 13;
const TEXT_AT = 29;

export function createVault(key: Uint8Array): Vault {
  const associated = (binding: readonly string[]): Buffer => Buffer.from(JSON.stringify(binding));
  return {
    seal(plain, binding) {
      const nonce = randomBytes(TAG_AT - 1);
      const cipher = createCipheriv('aes-256-gcm', key, nonce).setAAD(associated(binding));
      const text = [cipher.update(plain), cipher.final()];
      return Buffer.concat([Buffer.of(FORMAT), nonce, cipher.getAuthTag(), ...text]);
    },
    open(sealed, binding) {
      if (sealed[0] !== FORMAT) throw new Error('Unknown format of sealed data');
      const decipher = createDecipheriv('aes-256-gcm', key, sealed.subarray(1, TAG_AT), { authTagLength: 16 })
        .setAAD(associated(binding))
        .setAuthTag(sealed.subarray(TAG_AT, TEXT_AT));
      const plain = decipher.update(sealed.subarray(TEXT_AT));
      // This checks the tag. GCM holds no bytes back for it.
      decipher.final();
      return plain;
    },
  };
}
