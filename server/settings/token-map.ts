import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { isWildcard, originMatches } from '../core/formats/url.js';
import { exactOrigin } from './kinds.js';

/** FETCH_EXTERNAL_TOKEN_MAP: from a host to the name of the variable that holds its token. */
export function parseTokenMap(text: string): Record<string, string> {
  const map = readPairs(text);
  for (const host of Object.keys(map)) {
    if (isWildcard(host)) throw invalid(`${host} is a wildcard, and a token goes to one host`);
    if (!exactOrigin.safeParse(host).success) throw invalid(`"${host}" is not a host name`);
  }
  return map;
}

function readPairs(text: string): Record<string, string> {
  const variable = z
    .string()
    .trim()
    .regex(/^[a-z_]\w*$/i);
  try {
    return z.record(z.string(), variable).parse(JSON.parse(text));
  } catch {
    // The text is not repeated: people paste the token itself where its variable's name belongs.
    throw invalid('expected JSON from host to variable name: {"api.example.com":"EXAMPLE_TOKEN"}');
  }
}

interface Settings {
  FETCH_EXTERNAL_TOKEN_MAP: Record<string, string>;
  PROXY_ALLOWED_DOMAINS: readonly string[];
}

/** Each entry of the map, with the listed origins that its token goes to. One with none has no effect. */
export function mappedHosts(settings: Settings): { host: string; variable: string; origins: string[] }[] {
  return Object.entries(settings.FETCH_EXTERNAL_TOKEN_MAP).map(([host, variable]) => ({
    host,
    variable,
    origins: originsMeant(host, settings.PROXY_ALLOWED_DOMAINS),
  }));
}

/** A bare host means https on 443 where that is listed, and otherwise each origin listed with that host. */
function originsMeant(host: string, listed: readonly string[]): string[] {
  const origin = exactOrigin.parse(host);
  if (listed.some((pattern) => originMatches(pattern, origin))) return [origin];
  const typed = host.trim().toLowerCase();
  return listed.filter((it) => [new URL(it).hostname, new URL(it).host].includes(typed));
}

function invalid(message: string): ReacherError {
  return new ReacherError('invalid_input', message);
}
