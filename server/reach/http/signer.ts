import type { Access } from '../../core/access.js';
import type { HttpAction } from '../../core/action.js';
import type { Scrubber } from '../../core/call.js';
import { type Connection, destinationOf } from '../../core/connection.js';
import type { Auth } from '../../core/connection-auth.js';
import { credentialBinding, type OwnerSecrets, type SealedCredential } from '../../core/credential.js';
import { hasParts, type Parts, partsSchema } from '../../core/credential-fields.js';
import { secretsIn } from '../../core/credential-secrets.js';
import type { Vault } from '../../core/services.js';
import { createScrubber } from '../../vault/scrubber.js';

/** An opened credential. It stays inside reach/http; only its scrubber leaves. */
export interface Signer {
  /** A credential that is one string has it as `token`. */
  parts: Parts;
  scrubber: Scrubber;
  /** Absent for a secret from the settings. */
  stored?: SealedCredential;
}

export type FindSigner = (access: Access, connection: Connection, via: HttpAction['via']) => Signer | undefined;

/** The member's own credential wins, then the owner's from the settings, then the shared one. */
export function createSigners(vault: Vault, ownerSecrets: OwnerSecrets): FindSigner {
  const opened = new WeakMap<SealedCredential, Signer>();
  const ofToken = (token = ''): Signer => ({ parts: { token }, scrubber: createScrubber([token]) });
  const owners = new Map(
    [...ownerSecrets].map(([name, { fetch, github }]) => [
      name,
      { fetch: ofToken(fetch ?? github), github: ofToken(github ?? fetch) },
    ]),
  );

  function stored(access: Access, connection: Connection, memberId: string | null): Signer | undefined {
    const credential = storedCredential(access, connection, memberId);
    if (!credential) return undefined;
    const signer = opened.get(credential) ?? openSigner(vault, credential, connection.auth);
    opened.set(credential, signer);
    return signer;
  }

  return (access, connection, via) => {
    const { auth, source, name, memberId } = connection;
    if (auth.type === 'none') return undefined;
    const own = stored(access, connection, access.member.id);
    // With oauth-code the shared credential is the OAuth app, which signs nothing.
    if (own || memberId || auth.type === 'oauth-code') return own;
    const fromSettings = access.member.owner && source === 'environment' ? owners.get(name)?.[via] : undefined;
    return fromSettings ?? stored(access, connection, null);
  };
}

export function storedCredential(
  { credentials }: Access,
  connection: Connection,
  memberId: string | null,
): SealedCredential | undefined {
  const found = credentials.find(
    (it) => it.kind === 'connection' && it.name === connection.name && it.memberId === memberId,
  );
  return found?.destination === destinationOf(connection) ? found : undefined;
}

export function openSigner(vault: Vault, stored: SealedCredential, auth: Auth): Signer {
  const text = vault.open(stored.sealed, credentialBinding(stored)).toString();
  const parts = hasParts(auth) ? partsSchema.parse(JSON.parse(text)) : { token: text };
  return { parts, stored, scrubber: createScrubber(secretsIn(text, auth)) };
}
