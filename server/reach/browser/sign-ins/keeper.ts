import type { Access } from '../../../core/access.js';
import { belongsTo, isOrigin } from '../../../core/browser/sign-ins.js';
import type { SessionKey, SignInStore } from '../../../core/ports/browser.js';
import type { Vault } from '../../../core/services.js';
import { isSiteClosed } from '../../../policy/site.js';
import type { DevTools } from '../chromium/devtools.js';
import { webOrigin } from '../origin.js';
import type { Tab } from '../page/tabs.js';
import type { Secrets } from '../secrets.js';
import { type Content, contentSchema, MAX_SITES, placesOf, type Storage } from './places.js';
import { fillProfile, readCookies, readStorage } from './profile.js';

const MAX_CONTACTED = 500;

/** Keeps one session's cookies and storage in the store, for its next browser. */
export interface SignInKeeper {
  /** Resolves to the sites that came back. */
  restore(devTools: DevTools, access: Access): Promise<string[]>;
  /** Notes a site that the browser connected to, which may have set a cookie. */
  contact(origin: string): void;
  /** Reads the storage of the page in a tab, which cannot be had once the tab has moved on. */
  visit(devTools: DevTools, tab: Tab): Promise<void>;
  /** Writes what has changed. Resolves to notes, each given once, on what did not fit. */
  save(devTools: DevTools, access: Access): Promise<string[]>;
}

export function keepSignIns(store: SignInStore, vault: Vault, key: SessionKey, secrets: Secrets): SignInKeeper {
  const binding = (place: string): string[] => ['browser', 'sign-in', key.memberId, key.name, place];
  /** Each place's text as the store has it. */
  const written = new Map<string, string | undefined>();
  /** The latest comes last. */
  const shown = new Map<string, Storage>();
  const contacted = new Set<string>();
  const renewed = new Set<string>();
  const notes = new Map<string, 'new' | 'given'>();
  const note = (text: string): void => void notes.set(text, notes.get(text) ?? 'new');

  /** What cannot be opened is dropped by the next save: it costs a sign-in, and must not cost the session. */
  function open(place: string, sealed: Uint8Array): Content | undefined {
    try {
      written.set(place, vault.open(sealed, binding(place)).toString());
      return contentSchema.parse(JSON.parse(written.get(place) ?? ''));
    } catch {
      written.set(place, undefined);
      return undefined;
    }
  }

  return {
    async restore(devTools, { rules }) {
      const rows = await store.read(key);
      const lost = rows.map(({ place }) => place).filter((place) => isOrigin(place) && isSiteClosed(place, rules));
      const places = new Map<string, Content>();
      for (const { place, sealed } of rows.toReversed()) {
        written.set(place, undefined);
        const content = lost.some((origin) => belongsTo(place, origin)) ? undefined : open(place, sealed);
        if (!content) continue;
        places.set(place, content);
        if (content.use) secrets.resume(content.use);
        if (content.storage) shown.set(place, content.storage);
      }
      secrets.setCookies([...places.values()].flatMap(({ cookies = [] }) => cookies));
      await fillProfile(devTools, places);
      return [...shown.keys()].reverse();
    },
    contact(origin) {
      if (contacted.size < MAX_CONTACTED) contacted.add(origin);
    },
    async visit(devTools, tab) {
      const read = await readStorage(devTools, tab);
      const origin = webOrigin(read?.origin);
      if (!read || !origin) return;
      shown.delete(origin);
      shown.set(origin, read.storage);
      for (const oldest of [...shown.keys()].slice(0, -MAX_SITES)) shown.delete(oldest);
      if (!read.isWhole)
        note(`Part of the storage of ${origin} is too large or not plain data, and is not saved for the next browser.`);
    },
    async save(devTools, { rules }) {
      const cookies = await readCookies(devTools);
      secrets.setCookies(cookies);
      const isOpen = (origin: string): boolean => !isSiteClosed(origin, rules);
      const used = [...contacted].filter(isOpen);
      const latest = [...shown].filter(([origin]) => isOpen(origin)).reverse();
      const { places, unsaved } = placesOf({ cookies, shown: latest, contacted: used });
      for (const origin of unsaved) note(`This session holds too much, so its sign-in at ${origin} is not saved.`);

      const texts = [...places].map(([place, content]) => ({
        place,
        text: JSON.stringify({ ...content, use: secrets.use() }),
      }));
      const changed = texts.filter(({ place, text }) => written.get(place) !== text);
      // A site that was lost while this browser ran stays listed, so that forgetting it ends the browser too.
      const lost = [...written].flatMap(([place, text]) => (text && isOrigin(place) && !isOpen(place) ? place : []));
      const drop = [...written.keys()].filter((place) => !places.has(place) && !lost.includes(place));
      const renew = [...places.keys()].filter((it) => !renewed.has(it) && used.some((origin) => belongsTo(it, origin)));
      if (changed.length + drop.length + renew.length > 0) {
        const put = changed.map(({ place, text }) => ({ place, sealed: vault.seal(text, binding(place)) }));
        await store.write(key, { put, drop, renew });
      }
      for (const { place, text } of changed) written.set(place, text);
      for (const place of drop) written.delete(place);
      for (const place of renew) renewed.add(place);

      const untold = [...notes.keys()].filter((text) => notes.get(text) === 'new');
      for (const text of untold) notes.set(text, 'given');
      return untold;
    },
  };
}
