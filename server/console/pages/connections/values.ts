import type { Context } from 'hono';
import type { Connection } from '../../../core/connection.js';
import { type Auth, describeAuth } from '../../../core/connection-auth.js';
import type { ByField } from '../../../core/fields.js';
import { newConnectionSchema, type Settings } from '../../../team/apis/connection-input.js';
import { editsIn } from '../../forms/edits.js';
import { mistakesAt } from '../../forms/mistakes.js';
import { itemsOf, sentIn, type Values } from '../../forms/sent.js';

const linesOf = (pairs: Record<string, string> = {}, between: string): string =>
  Object.entries(pairs)
    .map((pair) => pair.join(between))
    .join('\n');

/** The fields that belong to one way of signing. */
export function signingValuesOf(auth: Auth): Values {
  if (auth.type === 'aws') return { region: auth.region ?? '', service: auth.service ?? '' };
  if (!('tokenUrl' in auth)) return {};
  const { tokenUrl, scope = '', clientAuth = '' } = auth;
  const authorize = auth.type === 'oauth-code' && { authorizeUrl: auth.authorizeUrl };
  return { tokenUrl, ...authorize, scope, clientAuth, parameters: linesOf(auth.parameters, '=') };
}

export function valuesOf(connection: Connection): ByField<Settings, string> {
  return {
    origin: connection.origin + connection.pathPrefix,
    auth: describeAuth(connection.auth),
    via: connection.via ?? '',
    description: connection.description ?? '',
    openapi: connection.openapi ?? '',
    graphql: connection.graphql ?? '',
    reads: connection.reads.join('\n'),
    writes: connection.writes.join('\n'),
    headers: linesOf(connection.headers, ': '),
    private: connection.private ? 'true' : '',
    ...{ tokenUrl: '', authorizeUrl: '', scope: '', clientAuth: '', parameters: '', region: '', service: '' },
    ...signingValuesOf(connection.auth),
  };
}

function pairsIn(field: string, text: string, between: RegExp, shape: string): Record<string, string> {
  const pairs = itemsOf(text, /\n/).map((line) => line.split(between, 2));
  if (pairs.some((pair) => pair.length < 2)) throw mistakesAt({ [field]: `Write each as ${shape}` }, 'invalid_input');
  return Object.fromEntries(pairs);
}

/** What a field's text means to the operations. An empty one clears its setting. */
function settingOf(field: string, text = ''): unknown {
  if (field === 'headers') return pairsIn(field, text, /:(.*)/s, 'Name: value');
  if (field === 'parameters') return pairsIn(field, text, /=(.*)/s, 'name=value');
  if (field === 'reads' || field === 'writes') return itemsOf(text, /\n/);
  if (field === 'description' || field === 'openapi' || field === 'graphql') return text || null;
  if (field === 'auth') return text.trim() || 'bearer';
  return field === 'private' ? Boolean(text) : text;
}

const settingsOf = (values: Values): object =>
  Object.fromEntries(Object.entries(values).map(([field, text]) => [field, settingOf(field, text)]));

/** What `NewConnectionForm` says of the connection itself. */
export function newConnectionIn(c: Context): object {
  const fields = Object.entries(sentIn(c)).filter(([field]) => Object.hasOwn(newConnectionSchema.shape, field));
  return settingsOf(Object.fromEntries(fields));
}

/** The fields that each way of signing uses. */
const SIGNING: Record<string, string[]> = {
  'oauth-client': ['tokenUrl', 'scope', 'clientAuth', 'parameters'],
  'oauth-code': ['authorizeUrl', 'tokenUrl', 'scope', 'clientAuth', 'parameters'],
  aws: ['region', 'service'],
};

export function editedConnectionIn(c: Context, connection: Connection): object {
  const now: Values = valuesOf(connection);
  const edits = editsIn(c, now);
  // The operation empties the options of a new way of signing, and takes `private` from a new origin. The form still
  // shows both, so they are sent although they were not edited.
  const again = [
    ...(Object.entries(SIGNING).find(([type]) => type === edits.auth?.trim().toLowerCase())?.[1] ?? []),
    ...(edits.origin ? ['private'] : []),
  ];
  const shown = Object.fromEntries(again.map((field) => [field, now[field]]));
  return settingsOf({ ...shown, ...edits });
}
