import { credentialBinding, type SealedCredential } from '../../core/credential.js';
import { sshKeyLabel } from '../../core/host.js';
import type { Member } from '../../core/member.js';
import type { KeyStore } from '../../core/ports/ssh.js';
import type { Vault } from '../../core/services.js';
import { generatePrivateKey, type PrivateKey, parsePrivateKey } from './private-key.js';

export type Keys = [PrivateKey, ...PrivateKey[]];

/** A member's keys in the order they are offered. Without their `credentials`, it reads the store. */
export type KeysOf = (member: Member, credentials?: readonly SealedCredential[]) => Promise<Keys>;

interface Dependencies extends KeyStore {
  vault: Vault;
  /** From SSH_KEY_PATH. */
  ownerKey: PrivateKey | undefined;
}

export function createMemberKeys({ vault, ownerKey, stored, ensure }: Dependencies): KeysOf {
  const opened = new WeakMap<SealedCredential, PrivateKey>();

  async function open(credential: SealedCredential, { email }: Member): Promise<PrivateKey> {
    const known = opened.get(credential);
    if (known) return known;
    const text = vault.open(credential.sealed, credentialBinding(credential)).toString();
    const key = await parsePrivateKey(text, email, credential.destination === 'imported' ? 'imported' : 'generated');
    opened.set(credential, key);
    return key;
  }

  async function generate({ id }: Member): Promise<SealedCredential> {
    const label = sshKeyLabel(id, 'generated');
    return ensure({ ...label, sealed: vault.seal(await generatePrivateKey(), credentialBinding(label)) });
  }

  return async (member, credentials) => {
    const credential = credentials
      ? credentials.find(({ kind, memberId }) => kind === 'ssh' && memberId === member.id)
      : await stored(member.id);
    if (!member.owner || !ownerKey) return [await open(credential ?? (await generate(member)), member)];
    if (!credential) return [ownerKey];
    const own = await open(credential, member);
    return own.source === 'imported' ? [own, ownerKey] : [ownerKey, own];
  };
}
