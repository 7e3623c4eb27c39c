import { LRUCache } from 'lru-cache';
import type { Access } from '../core/access.js';
import type { KnownSecrets, SecretsOf } from '../core/call.js';
import { credentialBinding, type SealedCredential } from '../core/credential.js';
import { secretsOfAnyStyle } from '../core/credential-secrets.js';
import { isWordLike } from '../core/secrets.js';
import type { Vault } from '../core/services.js';
import { seedSchema } from '../vault/one-time-codes.js';
import { createScrubber, isCoveredBy } from '../vault/scrubber.js';
import { secretLines } from './ssh/private-key.js';

/** Over all members. Each takes about 3 KB. */
const MAX_CACHED_SECRETS = 4_000;
/** The start of sealed data holds its nonce and tag, which no other sealing shares. */
const SEAL_ID_BYTES = 29;

interface Dependencies {
  vault: Vault;
  /** Reacher's own secrets. It is the same array until one of them changes. */
  own(): readonly string[];
  /** Matches the tokens that Reacher issues, of which it keeps only hashes. */
  issued: RegExp;
}

/** Other members' own credentials are no part of an access, so the size of the team costs a call nothing. */
export function createSecretsOf({ vault, own, issued }: Dependencies): SecretsOf {
  type Entry = KnownSecrets & { own: readonly string[] };
  const byAccess = new WeakMap<Access, Entry>();
  // Any change in the team makes every access anew, while most members' credentials stay as they were.
  const byCredentials = new LRUCache<string, Entry>({ maxSize: MAX_CACHED_SECRETS });

  function build(access: Access, key: string): Entry {
    const stored = (isShared: boolean): string[] =>
      access.credentials
        .filter(({ memberId }) => (memberId === null) === isShared)
        .flatMap((credential) => secretsOfCredential(vault, credential));
    const distinct = (all: string[]): string[] => [...new Set(all)].filter((secret) => !isWordLike(secret));
    const [given, chosen] = [distinct([...stored(true), ...own()]), distinct(stored(false))];
    const secrets = new Set([...given, ...chosen]);
    const scrub = createScrubber(given, issued, chosen);
    const entry: Entry = { scrub, covers: (scrubber) => isCoveredBy(secrets, scrubber), own: own() };
    byCredentials.set(key, entry, { size: secrets.size + 1 });
    return entry;
  }

  return (access) => {
    const current = byAccess.get(access);
    if (current?.own === own()) return current;
    const ids = access.credentials.map(({ sealed }) => sealed.subarray(0, SEAL_ID_BYTES));
    const key = Buffer.concat(ids).toString('hex');
    const earlier = byCredentials.get(key);
    const entry = earlier?.own === own() ? earlier : build(access, key);
    byAccess.set(access, entry);
    return entry;
  };
}

/** A damaged credential fails the calls that send it. It cannot be looked for, and must not fail all the others. */
function secretsOfCredential(vault: Vault, credential: SealedCredential): string[] {
  try {
    return secretsOfKind(credential.kind, vault.open(credential.sealed, credentialBinding(credential)).toString());
  } catch {
    return [];
  }
}

function secretsOfKind(kind: SealedCredential['kind'], text: string): string[] {
  switch (kind) {
    case 'connection':
      return secretsOfAnyStyle(text);
    case 'ssh':
      return secretLines(text);
    case 'site':
      // A page's snapshot trims text and folds its spaces.
      return [text, text.trim().replace(/\s+/g, ' ')];
    case 'site-user':
      return [];
    case 'site-totp': {
      const { secret } = seedSchema.parse(JSON.parse(text));
      return [secret, secret.toLowerCase()];
    }
  }
}
