import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { sendJson, startUpstream } from '../support/loopback.ts';
import { OWNER, startReacher } from '../support/reacher.ts';

const MAX_SENT = 3_000;
const PAUSE_MS = 25;
/** For a wait that includes one of the service's own time limits. */
export const PATIENT = { timeout: 100_000 };

/** A server, and an upstream that leaves to the test the replies to paths under /held. */
export async function startScene(env = {}) {
  const held = new Map();
  const api = await startUpstream(({ url }, response) => {
    if (url.startsWith('/held')) held.set(url, response);
    else sendJson(response, { ok: true });
  });
  const reacher = await startReacher({
    ownProcess: true,
    env: { PROXY_ALLOWED_DOMAINS: api.origin, REACHER_RATE_LIMIT: '100000', ...env },
  });
  let sent = 0;

  const scene = {
    api,
    reacher,
    owner: await reacher.member(OWNER),
    stop: () => Promise.all([scene.reacher.stop(), api.stop()]),

    /** A write. Its `code` is "ok", a failure's, or "no_reply". */
    async post(path = `/call/${++sent}`, { token = scene.owner.token, signal = undefined } = {}) {
      const params = { name: 'fetch_external', arguments: { method: 'POST', url: api.origin + path } };
      const reply = await scene.reacher
        .rpc(token, 'tools/call', params, { signal })
        .then((it) => it.json())
        .catch(() => undefined);
      if (!reply?.result) return { path, code: reply ? (reply.error.data?.code ?? reply.error) : 'no_reply' };
      return { path, code: 'ok', ...JSON.parse(reply.result.content[0].text) };
    },

    /** An administrative change. */
    change(group = `group${++sent}`) {
      return scene.reacher.api('POST', '/groups', { name: group }).then(
        () => ({ group, code: 'ok' }),
        (error) => ({ group, code: error.code ?? 'no_reply' }),
      );
    },

    /** Starts a write, and resolves once the upstream holds it. */
    async hold(options) {
      const path = `/held/${++sent}`;
      const result = scene.post(path, options);
      await expect.poll(() => held.has(path)).toBe(true);
      return { path, result, response: held.get(path) };
    },

    /** What the audit log says of the call to each path. */
    async outcomes() {
      const rows = await scene.reacher.api('GET', '/audit?action=fetch_external&limit=10000');
      return new Map(rows.map(({ detail, outcome }) => [detail.input.url?.replace(api.origin, ''), outcome]));
    },

    /** Keeps four writes under way, and unless told otherwise one change. */
    async load({ changes = true } = {}) {
      const results = [];
      let running = true;
      const senders = [...Array(4).fill(scene.post), ...(changes ? [scene.change] : [])].map(async (send) => {
        for (let n = 0; running && n < MAX_SENT; n++) {
          results.push(await send());
          await sleep(PAUSE_MS);
        }
      });
      function stop() {
        running = false;
        return Promise.all(senders);
      }
      onTestFinished(stop);

      const load = {
        /** Waits until `count` more calls have ended with `code`. */
        async sees(code, count = 8) {
          const from = results.length;
          const seen = () => results.slice(from).filter((it) => it.path && it.code === code).length;
          await expect.poll(seen, PATIENT).toBeGreaterThanOrEqual(count);
        },
        /** Waits for service, stops, and checks what must hold through every fault. */
        async survives(...allowedCodes) {
          await load.sees('ok');
          await stop();
          expect(results.filter(({ code }) => !['ok', ...allowedCodes].includes(code))).toEqual([]);
          await expectNothingLost(scene, results);
          return results;
        },
      };
      await load.sees('ok');
      return load;
    },
  };
  return scene;
}

async function expectNothingLost({ api, reacher, outcomes }, results) {
  const [recorded, arrived] = [await outcomes(), api.requests.map(({ url }) => url)];
  const having = (wanted, field) => results.flatMap((it) => (it.code === wanted && it[field]) || []);
  const groups = (await reacher.api('GET', '/groups')).map(({ name }) => name);
  expect({
    unaudited: arrived.filter((path) => !recorded.has(path)),
    sentTwice: arrived.length - new Set(arrived).size,
    claimedButNotSent: having('ok', 'path').filter((path) => !arrived.includes(path)),
    refusedButSent: having('unavailable', 'path').filter((path) => arrived.includes(path)),
    lostChanges: having('ok', 'group').filter((name) => !groups.includes(name)),
  }).toEqual({ unaudited: [], sentTwice: 0, claimedButNotSent: [], refusedButSent: [], lostChanges: [] });
  expect(await reacher.api('POST', '/audit/verify')).toMatchObject({ ok: true });
}
