/** The origin that rules are matched against; undefined for what is not on the web. */
export function webOrigin(url: string | undefined): string | undefined {
  const parsed = URL.parse(url?.replace(/^blob:/, '') ?? '');
  if (!parsed || !/^https?:$/.test(parsed.protocol)) return undefined;
  // However many dots follow a name, it must not slip past a rule on that name.
  parsed.hostname = parsed.hostname.replace(/(?<!\.)\.+$/, '');
  return parsed.origin;
}
