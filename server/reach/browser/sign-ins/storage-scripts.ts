import { MAX_STORAGE_CHARS, type Storage } from './places.js';

/** A database with more records in one store is a cache, and is not even read. */
const MAX_RECORDS = 500;

const DONE = `const done = (request) => new Promise((resolve, reject) => {
  request.onsuccess = request.oncomplete = () => resolve(request.result);
  request.onerror = request.onabort = reject;
});`;

// A database is saved whole or not at all, since a page would trust one with records missing.
const READ_DATABASE = `async (name) => {
  ${DONE}
  const opening = indexedDB.open(name);
  opening.onupgradeneeded = () => opening.transaction.abort();
  const db = await done(opening);
  try {
    const stores = [];
    for (const name of db.objectStoreNames) {
      const store = db.transaction(name).objectStore(name);
      const indexes = [...store.indexNames].map((it) => store.index(it))
        .map(({ name, keyPath, unique, multiEntry }) => ({ name, keyPath, unique, multiEntry }));
      if ((await done(store.count())) > ${MAX_RECORDS}) return undefined;
      const [keys, values] = await Promise.all([done(store.getAllKeys()), done(store.getAll())]);
      stores.push({ name, keyPath: store.keyPath, autoIncrement: store.autoIncrement, indexes, keys, values });
    }
    return JSON.stringify({ name, version: db.version, stores }, function (key, value) {
      if (this[key] instanceof Object && ![Object, Array].includes(this[key].constructor)) throw new Error('Not JSON');
      return value;
    });
  } finally {
    db.close();
  }
}`;

/** Gives a page's origin and storage as JSON. The smallest parts go first, since a token is small and a cache large. */
export const READ_STORAGE = `(async () => {
  const names = Array.from({ length: localStorage.length }, (_, index) => localStorage.key(index)).sort();
  const found = await indexedDB.databases().catch(() => []);
  const databases = await Promise.all(found.map(({ name }) => (${READ_DATABASE})(name).catch(() => undefined)));
  const parts = [...names.map((name) => [name, localStorage.getItem(name)]), ...databases.filter(Boolean)];
  const size = (part) => (Array.isArray(part) ? part[0].length + part[1].length + 8 : part.length);
  let room = ${MAX_STORAGE_CHARS};
  const kept = parts.sort((a, b) => size(a) - size(b)).filter((part) => (room -= size(part)) >= 0);
  const storage = { items: kept.filter(Array.isArray), databases: kept.filter((part) => !Array.isArray(part)) };
  return JSON.stringify({ origin, storage, isWhole: room >= 0 && databases.every(Boolean) });
})()`;

const WRITE_STORAGE = `async (wanted, { items, databases }) => {
  ${DONE}
  if (origin !== wanted) return;
  for (const [name, value] of items) localStorage.setItem(name, value);
  for (const { name, version, stores } of databases.map((text) => JSON.parse(text))) {
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => {
      for (const { name, indexes, keys, values, ...options } of stores) {
        const store = opening.result.createObjectStore(name, options);
        for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
        values.forEach((value, at) => (options.keyPath === null ? store.put(value, keys[at]) : store.put(value)));
      }
    };
    (await done(opening)).close();
  }
}`;

export function writingOf(origin: string, storage: Storage): string {
  return `(${WRITE_STORAGE})(${JSON.stringify(origin)}, ${JSON.stringify(storage)})`;
}
