import { expect, test } from 'vitest';
import { hasPostgres, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';
import { startScene } from './scene.ts';

const [LIMIT, BATCH, MAX_BATCHES] = [60, 50, 400];

test.skipIf(!hasPostgres)("one member's flood starves nobody, and is counted in a few audit rows", async (context) => {
  const scene = await startScene({ REACHER_RATE_LIMIT: String(LIMIT) });
  context.onTestFinished(scene.stop);
  const { reacher, api } = scene;
  const flooder = await reacher.member('flood@example.com');
  const params = { name: 'fetch_external', arguments: { url: `${api.origin}/flood` } };
  const body = JSON.stringify(
    Array.from({ length: BATCH }, (_, id) => ({ jsonrpc: '2.0', id, method: 'tools/call', params })),
  );

  let [batches, refused, othersServed] = [0, 0, false];
  const floods = Array.from({ length: 8 }, async () => {
    while (!othersServed && batches++ < MAX_BATCHES) {
      const replies = await (await reacher.rpc(flooder.token, '', {}, { body })).json();
      refused += replies.filter(({ result }) => JSON.parse(result.content[0].text).code === 'rate_limited').length;
    }
  });
  await expect.poll(() => refused).toBeGreaterThan(200);
  const served = await Promise.all(Array.from({ length: 20 }, () => scene.post()));
  // They were answered while the flood went on, not after it.
  expect([served.map(({ code }) => code), batches < MAX_BATCHES]).toEqual([served.map(() => 'ok'), true]);
  othersServed = true;
  await Promise.all(floods);

  // Stopping writes the count of the minute under way.
  await reacher.kill();
  const rows = await reacher.sql(`select action, detail from audit where member = $1 and outcome = 'refused'`, [
    flooder.email,
  ]);
  const counts = rows
    .filter(({ action }) => action === 'calls.rate_limited')
    .map(({ detail }) => JSON.parse(detail).calls);
  const single = rows.length - counts.length;
  expect(single + counts.reduce((a, b) => a + b, 0)).toBe(refused);
  // A slow run may reach into a second minute.
  expect(rows.length).toBeLessThanOrEqual(22);
});

test.skipIf(!hasPostgres)(
  "a stranger's guesses at many accounts stop adding rows, and those rows are swept",
  async (context) => {
    const reacher = await startReacher();
    context.onTestFinished(reacher.stop);
    const rows = async () => (await reacher.sql('select count(*)::int from limits'))[0].count;
    // Five short of the limit by address, since each guess costs a password hash.
    await reacher.sql(`insert into limits values ('signin-address', '127.0.0.1', 45, now() + interval '5 minutes')`);
    const guess = (_, n) => createVisitor(reacher.url).signIn(`nobody${n}@example.com`);
    const pages = await Promise.all(Array.from({ length: 40 }, guess));
    expect([pages.filter(({ status }) => status === 429).length, await rows()]).toEqual([35, 1 + 2 * 5]);

    await reacher.sql(`insert into limits select 'many', n::text, 1, now() from generate_series(1, 2500) n`);
    await reacher.sql(`update limits set expires_at = now() - interval '1 second'`);
    context.onTestFinished((await startReacher({ env: reacher.env })).stop);
    await expect.poll(rows).toBe(0);
  },
);
