import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { sendJson } from '../support/loopback.ts';
import { hasPostgres, startReacher } from '../support/reacher.ts';
import { startScene } from './scene.ts';

describe.skipIf(!hasPostgres)('under load', () => {
  let scene;
  async function restart() {
    const { env, dir } = scene.reacher;
    scene.reacher = await startReacher({ env, dir, ownProcess: true });
  }

  beforeAll(async () => {
    scene = await startScene();
  });
  afterAll(() => scene.stop());

  test('kill -9 loses nothing acknowledged, and leaves a running call as unknown', async () => {
    const [load, running] = [await scene.load(), await scene.hold()];
    await scene.reacher.kill('SIGKILL');
    await restart();
    await load.survives('no_reply');
    expect((await scene.outcomes()).get(running.path)).toBe('unknown');
  });

  test('SIGTERM answers every call that it let run, records each outcome, and exits with 0', async () => {
    const leave = new AbortController();
    const [load, running, left] = [await scene.load(), await scene.hold(), await scene.hold({ signal: leave.signal })];
    const exited = scene.reacher.kill();
    await load.sees('no_reply');
    sendJson(running.response, { done: true });
    expect(await running.result).toMatchObject({ success: true, body: { done: true } });
    leave.abort();
    expect(await exited).toMatchObject({ code: 0 });

    await restart();
    const [results, outcomes] = [await load.survives('no_reply'), await scene.outcomes()];
    const expected = ({ code }) => (code === 'ok' ? 'ok' : undefined);
    expect(results.filter((it) => it.path && outcomes.get(it.path) !== expected(it))).toEqual([]);
    expect([outcomes.get(running.path), outcomes.get(left.path)]).toEqual(['ok', 'failed']);
  });

  test('clients that leave release their upstream connections, and their calls are recorded', async () => {
    const [load, leave] = [await scene.load(), new AbortController()];
    const calls = await Promise.all(Array.from({ length: 8 }, () => scene.hold({ signal: leave.signal })));
    const released = calls.map(({ response }) => once(response, 'close'));
    leave.abort();
    await Promise.all(released);
    await load.survives();
    const rows = await scene.reacher.api('GET', '/audit?outcome=failed&limit=8');
    expect(rows).toMatchObject(calls.map(() => ({ detail: { code: 'cancelled' } })));
  });

  test("each call is one line of JSON in the log, under its audit row's id", async () => {
    await scene.post();
    const [{ callId, durationMs }] = await scene.reacher.api('GET', '/audit?limit=1');
    const lines = () =>
      scene.reacher
        .output()
        .split('\n')
        .filter((line) => line.includes(callId));
    await expect.poll(lines).toHaveLength(1);
    expect(JSON.parse(lines()[0])).toMatchObject({
      level: 'info',
      call: callId,
      tool: 'fetch_external',
      outcome: 'ok',
      ms: durationMs,
    });
  });
});
