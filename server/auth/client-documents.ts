import { LRUCache } from 'lru-cache';
import type { AdapterPayload } from 'oidc-provider';
import { z } from 'zod';
import { messageOf, ReacherError } from '../core/errors.js';
import { readJsonAs } from '../core/formats/json-reply.js';
import type { GuardedFetch, Log, Vault } from '../core/services.js';
import { DAY_MS } from '../core/wall-clock.js';
import type { Db } from '../store/engine/db.js';
import { deleteOauth, findOauth, saveOauth, updateOauth } from '../store/oauth.js';
import { hashToken } from '../vault/tokens.js';

/** The kind of the stored copies. A copy's `client` is its URL. */
export const DOCUMENT_KIND = 'ClientDocument';
/** As long as a grant lasts. */
const KEPT_MS = 365 * DAY_MS;

export const CLAUDE_CALLBACKS = ['https://claude.ai/api/mcp/auth_callback', 'https://claude.com/api/mcp/auth_callback'];

/** Their host refuses some data centres, so these documents are never fetched. */
const CLAUDE_CLIENTS: Record<string, AdapterPayload> = {
  'https://claude.ai/oauth/mcp-oauth-client-metadata': { client_name: 'Claude', redirect_uris: CLAUDE_CALLBACKS },
  'https://claude.ai/oauth/claude-code-client-metadata': {
    client_name: 'Claude Code',
    redirect_uris: ['http://localhost/callback', 'http://127.0.0.1/callback'],
  },
};

export function knownClient(id: string): AdapterPayload | undefined {
  if (!Object.hasOwn(CLAUDE_CLIENTS, id)) return undefined;
  return {
    ...CLAUDE_CLIENTS[id],
    client_id: id,
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    token_endpoint_auth_method: 'none',
  };
}

/** The metadata documents of other clients, with the last good copy of each that a member has used. */
export interface ClientDocuments {
  /** Answers with the copy while a document's host fails. */
  fetch: GuardedFetch;
  /** Call it when a member uses a client. Strangers can name any document, so no other is stored. */
  keep(clientId: string): Promise<void>;
}

interface Dependencies {
  db: Db;
  vault: Vault;
  fetch: GuardedFetch;
  log: Log;
}

export function createClientDocuments({ db, vault, fetch, log }: Dependencies): ClientDocuments {
  const fetched = new LRUCache<string, string>({ maxSize: 2 ** 21, sizeCalculation: (it) => it.length, ttl: DAY_MS });
  const binding = (url: string): string[] => ['oauth', DOCUMENT_KIND, hashToken(url)];

  async function fromCopy(url: string, error: unknown): Promise<Response> {
    const isWithdrawn = error instanceof ReacherError && error.code === 'not_found';
    fetched.delete(url);
    if (isWithdrawn) await deleteOauth(db, DOCUMENT_KIND, hashToken(url));
    const copy = await findOauth(db, DOCUMENT_KIND, hashToken(url));
    const outcome = copy ? 'its last good copy is used' : 'that client cannot sign in';
    log.warn({ url: url.slice(0, 500), cause: messageOf(error) }, `a client's document cannot be read, so ${outcome}`);
    if (!copy) throw error;
    return new Response(vault.open(copy.sealed, binding(url)).toString());
  }

  return {
    async fetch(target, init) {
      const url = String(target);
      let read: Awaited<ReturnType<typeof readDocument>>;
      try {
        read = await readDocument(fetch, url, init);
      } catch (error) {
        return fromCopy(url, error);
      }
      // A client's keys are fetched here too.
      if (readJsonAs(z.object({ client_id: z.literal(url) }), read.text)) {
        fetched.set(url, read.text);
        await updateOauth(db, DOCUMENT_KIND, hashToken(url), { sealed: vault.seal(read.text, binding(url)) });
      }
      return new Response(read.text, { headers: read.headers });
    },
    async keep(url) {
      const text = fetched.get(url);
      if (text === undefined) return;
      const [sealed, expiresAt] = [vault.seal(text, binding(url)), new Date(Date.now() + KEPT_MS)];
      await saveOauth(db, { kind: DOCUMENT_KIND, hash: hashToken(url), client: url, sealed, expiresAt });
    },
  };
}

/** Throws `not_found` for a document that its publisher has withdrawn, and `bad_reply` for any other bad answer. */
export async function readDocument(
  fetch: GuardedFetch,
  url: string,
  init?: RequestInit,
): Promise<{ text: string; headers: Headers }> {
  const reply = await fetch(url, init);
  const { status, headers } = reply;
  const { host } = new URL(url);
  if (status !== 200) {
    throw new ReacherError([404, 410].includes(status) ? 'not_found' : 'bad_reply', `${host} answered ${status}`);
  }
  const text = await reply.text();
  if (!readJsonAs(z.object({}), text)) throw new ReacherError('bad_reply', `${host} answered with no JSON object`);
  return { text, headers };
}
