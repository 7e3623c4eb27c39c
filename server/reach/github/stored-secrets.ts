import { z } from 'zod';
import type { Access } from '../../core/access.js';
import type { Scrubber } from '../../core/call.js';
import { credentialBinding, type SealedCredential } from '../../core/credential.js';
import { readJsonAs } from '../../core/json-reply.js';
import type { Vault } from '../../core/services.js';
import { createScrubber } from '../../vault/scrubber.js';

/** Anything shorter turns up in ordinary text. */
const MIN_SECRET_CHARS = 8;
/** The fields of a credential that name its holder or describe it. */
const NOT_SECRET = /^(user(name)?|login|email|client_?id|scope|(token_?)?type|public_?key|expires_?at)$/i;

const fieldsSchema = z.record(z.string(), z.unknown());

/** Scrubbers for everything that a member has stored, or uses from the settings or the team. */
export type StoredSecrets = (access: Access) => Scrubber[];

export function createStoredSecrets(vault: Vault, ownerSecrets: readonly string[]): StoredSecrets {
  const known = new WeakMap<SealedCredential, Scrubber>();
  const scrubberOf = (secrets: readonly string[]): Scrubber =>
    createScrubber(secrets.flatMap(partsOf).filter((part) => part.length >= MIN_SECRET_CHARS));
  const owners = scrubberOf(ownerSecrets);

  function scrubberFor(credential: SealedCredential): Scrubber {
    const scrubber =
      known.get(credential) ?? scrubberOf([vault.open(credential.sealed, credentialBinding(credential)).toString()]);
    known.set(credential, scrubber);
    return scrubber;
  }

  return ({ member, credentials }) => [...credentials.map(scrubberFor), ...(member.owner ? [owners] : [])];
}

/** A credential may be JSON with several secrets, or `user:password`, and each part is a secret by itself. */
function partsOf(secret: string): string[] {
  const fields = readJsonAs(fieldsSchema, secret);
  if (!fields) return [secret.trim(), ...secret.split(':').slice(1), secret.slice(secret.indexOf(':') + 1)];
  return Object.entries(fields).flatMap(([name, value]) =>
    typeof value === 'string' && !NOT_SECRET.test(name) ? value : [],
  );
}
