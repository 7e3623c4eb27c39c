/** Values in memory, up to a total size. The least recently used go first. */
export interface Cache<T> {
  get(key: string): T | undefined;
  set(key: string, value: T, size: number): void;
  delete(key: string): void;
}

export function createCache<T>(maxSize: number): Cache<T> {
  const entries = new Map<string, { value: T; size: number }>();
  let total = 0;

  function remove(key: string): void {
    total -= entries.get(key)?.size ?? 0;
    entries.delete(key);
  }

  function set(key: string, value: T, size: number): void {
    remove(key);
    entries.set(key, { value, size });
    total += size;
    for (const oldest of entries.keys()) {
      if (total <= maxSize) break;
      remove(oldest);
    }
  }

  return {
    get(key) {
      const entry = entries.get(key);
      if (entry) set(key, entry.value, entry.size);
      return entry?.value;
    },
    set,
    delete: remove,
  };
}
