import { afterAll, beforeAll, expect, test } from 'vitest';
import { createAgents } from '../../server/net/agents.ts';
import { createGuard } from '../../server/net/guard.ts';
import { startUpstream } from '../support/loopback.ts';

const guard = createGuard('https://reacher.example');
const agents = createAgents(guard);
let upstream;

beforeAll(async () => {
  upstream = await startUpstream();
});
afterAll(() => Promise.all([agents.close(), upstream.stop()]));

test.each(['127.0.0.1', 'localhost', '0x7f.1', '[::ffff:127.0.0.1]'])('%s needs leave to be private', async (host) => {
  await expect(agents.fetch([])(`http://${host}:${upstream.port}/unlisted`)).rejects.toMatchObject({
    code: 'address_refused',
  });
  expect(upstream.requests.map(({ url }) => url)).not.toContain('/unlisted');
});

test('a socket opened with that leave is not reused without it', async () => {
  expect((await agents.fetch([upstream.origin])(upstream.origin)).status).toBe(200);
  await expect(agents.fetch([])(upstream.origin)).rejects.toMatchObject({ code: 'address_refused' });
});

test('a protected port is refused until it is released', async () => {
  const destination = { host: 'localhost', port: upstream.port, allowPrivate: true };
  const release = guard.protect(upstream.port);
  await expect(guard.connect(destination)).rejects.toThrow('Reacher itself');
  release();
  (await guard.connect(destination)).destroy();
});
