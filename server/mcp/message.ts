import type { IncomingHttpHeaders } from 'node:http';
import { SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/sdk/types.js';
import { CLIENT_CAPABILITIES_META_KEY, PROTOCOL_VERSION_META_KEY } from '@modelcontextprotocol/server';
import { isObject } from '../core/formats/json.js';

export const REVISION = '2026-07-28';

/** A request's body, and the generation of MCP that it is written in. */
export interface Message {
  era: 2025 | 2026;
  body: unknown;
  /** The headers that revision 2026-07-28 wants beside this body. */
  headers: Record<string, string>;
}

type Fields = Record<string, unknown>;

/**
 * The body alone says which revision a request speaks. Claude's own connectors are reported to send a version header
 * of one generation with a body of the other, so that header is never read. What a client leaves out is filled in.
 */
export function readMessage(sent: unknown): Message {
  if (!isObject(sent) || typeof sent.method !== 'string') return { era: 2025, body: sent, headers: {} };
  const body = withoutNulls(sent, ['params']);
  if (isObject(body.params)) body.params = withoutNulls(body.params, ['arguments', '_meta', 'cursor']);
  const params = isObject(body.params) ? body.params : {};
  const meta = isObject(params._meta) ? params._meta : {};

  const claimed = meta[PROTOCOL_VERSION_META_KEY];
  const isEarlier = claimed === undefined || SUPPORTED_PROTOCOL_VERSIONS.some((it) => it === claimed);
  if (isEarlier && sent.method !== 'server/discover') return { era: 2025, body, headers: {} };

  const revision = claimed ?? REVISION;
  const _meta = { [CLIENT_CAPABILITIES_META_KEY]: {}, ...meta, [PROTOCOL_VERSION_META_KEY]: revision };
  const name = nameIn(params);
  return {
    era: 2026,
    body: { ...body, params: { ...params, _meta } },
    headers: {
      'mcp-protocol-version': encodeURIComponent(typeof revision === 'string' ? revision.toWellFormed() : REVISION),
      'mcp-method': encodeURI(sent.method.toWellFormed()),
      ...(name !== undefined && { 'mcp-name': `=?base64?${Buffer.from(name).toString('base64')}?=` }),
    },
  };
}

/** A gateway may have judged the request by `Mcp-Method` and `Mcp-Name`, so they must not differ from the body. */
export function contradiction(headers: IncomingHttpHeaders, body: unknown): string | undefined {
  const { 'mcp-method': method, 'mcp-name': name } = headers;
  for (const message of [body].flat().filter(isObject)) {
    if (method !== undefined && method !== message.method) return 'The Mcp-Method header differs from the body';
    const named = isObject(message.params) ? nameIn(message.params) : undefined;
    if (name !== undefined && named !== undefined && decoded(String(name)) !== named) {
      return 'The Mcp-Name header differs from the body';
    }
  }
  return undefined;
}

function nameIn({ name, uri }: Fields): string | undefined {
  return [name, uri].find((it) => typeof it === 'string');
}

function decoded(value: string): string {
  const encoded = /^=\?base64\?((?:[\w+/]{4})*(?:[\w+/]{2}==|[\w+/]{3}=)?)\?=$/.exec(value)?.[1];
  return encoded === undefined ? value : Buffer.from(encoded, 'base64').toString();
}

/** Clients in Go and Python write null for a member that they mean to leave out. */
function withoutNulls(fields: Fields, names: readonly string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([name, value]) => value !== null || !names.includes(name)));
}
