import { pathReadings } from '../../core/formats/path-readings.js';
import { named, type Outgoing, READ, type RequestEffect, write } from './request.js';

/** Slack's methods end in their verb, as `conversations.history` does. */
const READING =
  /^(?:[a-z][A-Za-z]*\.)+(?:list(?:[A-Z][A-Za-z]*)?|get(?:[A-Z][A-Za-z]*)?|info|history|replies|members|search|lookup|lookupByEmail|identity|teamInfo|userInfo|billableInfo|accessLogs|integrationLogs)$/;
const ALSO_READING = new Set([
  'api.test',
  'apps.manifest.export',
  'apps.manifest.validate',
  'assistant.search.context',
  'auth.test',
  'search.all',
  'search.files',
  'search.messages',
  'users.conversations',
]);
/** These are named as reads, and hand out an upload address and another service's token. */
const MINTING = new Set(['files.getUploadURLExternal', 'apps.auth.external.get']);

/** The Web API runs any method for GET and POST alike. Undefined for Slack's other APIs, which go by the HTTP method. */
export function slackEffect({ url, method }: Outgoing): RequestEffect | undefined {
  const names = pathReadings(url.path).map((path) => /\/api\/+(.+)/i.exec(path)?.[1]);
  const others = names.filter((name) => name !== undefined).filter((name) => !isReading(name));
  if (others.length > 0) return write(`the Slack method ${named(others)} is not known to read`);
  return method === 'POST' && !names.includes(undefined) ? READ : undefined;
}

function isReading(name: string): boolean {
  return ALSO_READING.has(name) || (READING.test(name) && !MINTING.has(name));
}
