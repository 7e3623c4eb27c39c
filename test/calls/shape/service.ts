import { afterAll, beforeAll } from 'vitest';
import { startUpstream } from '../../support/loopback.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';

export const TOKEN = 'tok_live/Secret+0123456789abcdef';

/** A server, and an API on which the owner has a credential, for the tests of one file. */
export function useService({ store } = {}) {
  const replies = new Map();
  const service = {
    /** Has the API answer a new URL with this. A body that is not text or bytes is sent as JSON. */
    serve(body, type = 'application/json', { status = 200, headers = {}, path = `/reply-${replies.size}` } = {}) {
      const bytes = typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
      replies.set(path, { bytes, status, headers: { ...(type && { 'content-type': type }), ...headers } });
      return service.api.origin + path;
    },
    raw: (url, args = {}) => service.reacher.callRaw(service.owner.token, 'fetch_external', { url, ...args }),
    text: async (url, args) => (await service.raw(url, args)).content[0].text,
    fetch: async (url, args) => JSON.parse(await service.text(url, args)),
  };

  beforeAll(async () => {
    service.api = await startUpstream(({ url }, response) => {
      const { bytes = '', status = 404, headers } = replies.get(url) ?? {};
      response.writeHead(status, headers).end(bytes);
    });
    const env = {
      PROXY_ALLOWED_DOMAINS: service.api.origin,
      FETCH_EXTERNAL_TOKEN_MAP: JSON.stringify({ [service.api.origin]: 'API_TOKEN' }),
      API_TOKEN: TOKEN,
      REACHER_RATE_LIMIT: '100000',
    };
    service.reacher = await startReacher({ env, store });
    service.owner = await service.reacher.member(OWNER);
  });
  afterAll(() => Promise.all([service.reacher.stop(), service.api.stop()]));
  return service;
}
