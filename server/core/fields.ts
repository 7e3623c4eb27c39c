/** Something for each field of T, optional ones too, so that leaving a field out fails to compile. */
export type ByField<T, Value = unknown> = Record<keyof T, Value>;

/** `base` with the changes that were given to its fields. One that is undefined leaves its field as it is. */
export function withChanges<T extends object>(base: T, changes: Partial<NoInfer<T>>): T {
  const given = Object.entries(changes).filter(([field, value]) => field in base && value !== undefined);
  return { ...base, ...Object.fromEntries(given) };
}
