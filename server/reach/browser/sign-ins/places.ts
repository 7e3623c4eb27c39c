import { z } from 'zod';
import { belongsTo } from '../../../core/browser/sign-ins.js';

export const MAX_SITES = 50;
export const MAX_STORAGE_CHARS = 1_000_000;
const MAX_SESSION_CHARS = 4_000_000;

/** The fields of a cookie that the protocol takes back. */
export const cookieSchema = z.object({
  name: z.string(),
  value: z.string(),
  domain: z.string(),
  path: z.string(),
  /** In seconds, and -1 for one that ends with its browser. */
  expires: z.number(),
  secure: z.boolean(),
  httpOnly: z.boolean(),
  sameSite: z.string().optional(),
  partitionKey: z.object({ topLevelSite: z.string(), hasCrossSiteAncestor: z.boolean() }).optional(),
});
export type Cookie = z.infer<typeof cookieSchema>;

/** A site's localStorage, and each of its IndexedDB databases as JSON. */
export const storageSchema = z.object({
  items: z.array(z.tuple([z.string(), z.string()])),
  databases: z.array(z.string()),
});
export type Storage = z.infer<typeof storageSchema>;

export function isEmpty({ items, databases }: Storage): boolean {
  return items.length + databases.length === 0;
}

/** What is sealed for one place. Each holds the session's `use`, so that the ban on scripts comes back with any of them. */
export const contentSchema = z.object({
  use: z.enum(['login', 'script']).optional(),
  cookies: z.array(cookieSchema).optional(),
  storage: storageSchema.optional(),
});
export type Content = z.infer<typeof contentSchema>;

interface Holdings {
  cookies: readonly Cookie[];
  /** The sites that a tab has shown, with their storage, the latest first. */
  shown: readonly (readonly [origin: string, Storage])[];
  /** The sites that pages have only sent requests to. */
  contacted: readonly string[];
}

/** Sorts what a browser holds into places, within the limits. `unsaved` names the shown sites that did not fit. */
export function placesOf({ cookies, shown, contacted }: Holdings): { places: Map<string, Content>; unsaved: string[] } {
  const byDomain = new Map<string, Cookie[]>();
  const order = ({ name, path, partitionKey }: Cookie): string => `${name} ${path} ${partitionKey?.topLevelSite}`;
  for (const cookie of cookies.toSorted((a, b) => (order(a) < order(b) ? -1 : 1))) {
    byDomain.set(cookie.domain, [...(byDomain.get(cookie.domain) ?? []), cookie]);
  }
  const places = new Map<string, Content>();
  const unsaved: string[] = [];
  let [sites, chars] = [0, 0];

  function add(origin: string, storage?: Storage): void {
    const domains = [...byDomain].filter(([domain]) => belongsTo(domain, origin));
    const fresh = domains.filter(([domain]) => !places.has(domain));
    const holdsSomething = storage ? !isEmpty(storage) || domains.length > 0 : fresh.length > 0;
    if (!holdsSomething || places.has(origin)) return;
    const size = JSON.stringify([storage, fresh]).length;
    if (sites === MAX_SITES || chars + size > MAX_SESSION_CHARS) {
      if (storage) unsaved.push(origin);
      return;
    }
    [sites, chars] = [sites + 1, chars + size];
    places.set(origin, { storage: storage ?? { items: [], databases: [] } });
    for (const [domain, ofDomain] of fresh) places.set(domain, { cookies: ofDomain });
  }

  for (const [origin, storage] of shown) add(origin, storage);
  for (const origin of contacted) add(origin);
  return { places, unsaved };
}
