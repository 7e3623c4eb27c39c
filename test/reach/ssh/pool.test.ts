import { EventEmitter } from 'node:events';
import { expect, test } from 'vitest';
import { createPool } from '../../../server/reach/ssh/pool.ts';

const login = { member: { id: 'm' }, machine: { id: { name: 'web' } }, keys: [], login: 'deploy' };

const connect = async () => ({ socket: new EventEmitter(), close() {} });

test("calls that gave up waiting for a busy host do not use up a member's commands", async ({ onTestFinished }) => {
  const pool = createPool(connect, {});
  onTestFinished(pool.close);
  const access = {};
  const held = await Promise.all(Array.from({ length: 32 }, () => pool.lease(login, { access }, false)));
  for (let attempt = 0; attempt < 300; attempt++) {
    const call = new AbortController();
    const waiting = pool.lease(login, { access, signal: call.signal }, false);
    call.abort(new Error('gave up'));
    await expect(waiting).rejects.toThrow('gave up');
  }
  const next = pool.lease(login, { access }, false);
  held[0].release({ reusable: true });
  expect((await next).transport).toBe(held[0].transport);
});
