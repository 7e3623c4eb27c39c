import type { Access } from '../../core/access.js';
import type { Connection } from '../../core/connection.js';
import { listNames } from '../../core/ports/driver.js';
import { presetNamed } from '../../core/presets.js';
import { rulesOn } from '../../core/rule.js';
import { openTargets } from '../../policy/open.js';

/** Every conversation pays for this, and the whole list of tools has 9 KB. */
const MAX_BYTES = 520;

/** The APIs that a member can reach. Addresses come first: what is left of the room goes to each one's details in turn. */
export function describeConnections(access: Access): string {
  const rules = rulesOn('connection', access.rules).filter(({ target }) => !target.via);
  const names = new Set(openTargets(rules, access).flatMap((it) => (it.kind === 'connection' ? it.connection : [])));
  const open = access.connections.filter(({ name }) => names.has(name));
  if (open.length === 0) return 'No API is open to you yet: an admin adds a connection and a rule.';

  const addresses = open.map(({ origin, pathPrefix }) => origin.replace('https://', '') + pathPrefix);
  let room = MAX_BYTES - Buffer.byteLength(addresses.join(', '));
  const details = open.map((): string[] => []);
  for (const detailOf of [nameOf, ({ description }: Connection) => description, openapiOf]) {
    for (const [index, connection] of open.entries()) {
      const detail = detailOf(connection);
      // It is sent as JSON, and comes with brackets or a separator of up to three characters.
      const size = Buffer.byteLength(JSON.stringify(detail)) + 1;
      if (!detail || size > room) continue;
      room -= size;
      details[index]?.push(detail);
    }
  }
  const entries = addresses.map((address, index) =>
    details[index]?.length ? `${address} (${details[index].join('; ')})` : address,
  );
  return `You can reach: ${listNames(entries, MAX_BYTES + 2)}.`;
}

/** A name that the address already holds would tell nothing new. */
function nameOf({ name, origin, pathPrefix }: Connection): string | null {
  return (origin + pathPrefix).includes(name) ? null : name;
}

function openapiOf({ openapi, preset, pathPrefix }: Connection): string | null {
  // A preset's document lies at the root, which a connection that is based at the API itself does not cover.
  const address = openapi ?? (pathPrefix.includes('/api') ? undefined : presetNamed(preset)?.openapi);
  return address ? `OpenAPI at ${address}` : null;
}
