/**
 * A session's sign-ins are stored by place. A place is an origin, which holds that site's storage, or the domain of
 * some cookies, with a leading dot if they are for its subdomains too.
 */
export function isOrigin(place: string): boolean {
  return place.includes('://');
}

/** Whether a site can read, or is sent, what is stored at a place (RFC 6265, section 5.1.3). */
export function belongsTo(place: string, origin: string): boolean {
  const { hostname } = new URL(origin);
  return place === origin || place === hostname || (place.startsWith('.') && `.${hostname}`.endsWith(place));
}
