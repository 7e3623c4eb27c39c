import type { Access } from '../../core/access.js';
import type { Scrubber } from '../../core/call.js';
import { destinationOf } from '../../core/connection.js';
import { credentialBinding, type SealedCredential } from '../../core/credential.js';
import type { Vault } from '../../core/services.js';
import { createScrubber } from '../../vault/scrubber.js';
import { openSigner } from '../http/signer.js';
import { keyScrubber } from '../ssh/private-key.js';

/** A shorter password turns up in ordinary text. */
const MIN_SECRET_CHARS = 8;

/** Scrubbers for everything that a member has stored, or uses from the settings or the team. */
export type StoredSecrets = (access: Access) => Scrubber[];

export function createStoredSecrets(
  vault: Vault,
  ownerSecrets: readonly string[],
  ownerKey: Scrubber | undefined,
): StoredSecrets {
  const known = new WeakMap<SealedCredential, Scrubber>();
  const scrubberOf = (secrets: readonly string[]): Scrubber =>
    createScrubber(secrets.filter(({ length }) => length >= MIN_SECRET_CHARS));
  const owners = [scrubberOf(ownerSecrets), ...(ownerKey ? [ownerKey] : [])];

  function open(credential: SealedCredential, { connections }: Access): Scrubber {
    const connection = credential.kind === 'connection' && connections.find(({ name }) => name === credential.name);
    // One left over from an earlier connection of that name may be of another shape.
    if (connection && credential.destination === destinationOf(connection))
      return openSigner(vault, credential, connection.auth).scrubber;
    const text = vault.open(credential.sealed, credentialBinding(credential)).toString().trim();
    return credential.kind === 'ssh' ? keyScrubber(text) : scrubberOf([text]);
  }

  return (access) => {
    const stored = access.credentials.map((credential) => {
      const scrubber = known.get(credential) ?? open(credential, access);
      known.set(credential, scrubber);
      return scrubber;
    });
    return access.member.owner ? [...stored, ...owners] : stored;
  };
}
