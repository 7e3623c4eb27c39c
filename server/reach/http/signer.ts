import type { Access } from '../../core/access.js';
import type { HttpAction } from '../../core/action.js';
import type { Scrubber } from '../../core/call.js';
import { type Connection, destinationOf } from '../../core/connection.js';
import type { Auth } from '../../core/connection-auth.js';
import { credentialBinding, type SealedCredential } from '../../core/credential.js';
import type { Vault } from '../../core/services.js';
import { createScrubber } from '../../vault/scrubber.js';

/** The owner's secrets from the settings, by connection name. */
export type OwnerSecrets = ReadonlyMap<string, Partial<Record<HttpAction['via'], string>>>;

export interface Outgoing {
  /** The path with its query. */
  target: string;
  headers: Record<string, string>;
}

/** An opened credential: it can sign and scrub, but not be read. */
export interface Signer {
  sign(request: Outgoing, auth: Auth): Outgoing;
  scrubber: Scrubber;
}

export type FindSigner = (access: Access, connection: Connection, via: HttpAction['via']) => Signer | undefined;

/** The member's own credential wins, then the owner's from the settings, then the shared one. */
export function createSigners(vault: Vault, ownerSecrets: OwnerSecrets): FindSigner {
  const opened = new WeakMap<SealedCredential, Signer>();
  const owners = new Map(
    [...ownerSecrets].map(([name, { fetch, github }]) => [
      name,
      { fetch: signerOf(fetch ?? github ?? ''), github: signerOf(github ?? fetch ?? '') },
    ]),
  );

  function stored(access: Access, connection: Connection, memberId: string | null): Signer | undefined {
    const destination = destinationOf(connection);
    const credential = access.credentials.find(
      (it) => it.kind === 'connection' && it.name === connection.name && it.memberId === memberId,
    );
    if (credential?.destination !== destination) return undefined;
    const signer =
      opened.get(credential) ?? signerOf(vault.open(credential.sealed, credentialBinding(credential)).toString());
    opened.set(credential, signer);
    return signer;
  }

  return (access, connection, via) => {
    if (connection.auth.type === 'none') return undefined;
    const fromSettings = access.member.owner && connection.source === 'environment';
    return (
      stored(access, connection, access.member.id) ??
      (fromSettings ? owners.get(connection.name)?.[via] : undefined) ??
      stored(access, connection, null)
    );
  };
}

function signerOf(secret: string): Signer {
  // Of `user:password`, the password is a secret by itself.
  const password = secret.slice(secret.indexOf(':') + 1);
  return {
    scrubber: createScrubber(password.length >= 8 ? [secret, password] : [secret]),
    sign({ target, headers }, auth) {
      switch (auth.type) {
        case 'none':
          return { target, headers };
        case 'bearer':
          return { target, headers: { ...headers, authorization: `Bearer ${secret}` } };
        case 'basic':
          return { target, headers: { ...headers, authorization: `Basic ${Buffer.from(secret).toString('base64')}` } };
        case 'header':
          return { target, headers: { ...headers, [auth.name]: secret } };
        case 'query':
          return { target: withParameter(target, auth.name, secret), headers };
      }
    },
  };
}

function withParameter(target: string, name: string, value: string): string {
  const [path, ...query] = target.split('?');
  const others = query
    .join('?')
    .split('&')
    .filter((pair) => pair && !new URLSearchParams(pair).has(name));
  return `${path}?${[...others, new URLSearchParams({ [name]: value })].join('&')}`;
}
