import { afterAll, beforeAll, expect, test } from 'vitest';
import { OWNER, startReacher } from '../support/reacher.ts';

let reacher;
const add = (name, via) => reacher.api('POST', '/hosts', { name, address: '127.0.0.1', port: 9, via });
const ways = async () => Object.fromEntries((await reacher.api('GET', '/hosts')).map(({ name, via }) => [name, via]));
const apply = (vias) => {
  const hosts = Object.entries(vias).map(([name, via]) => ({ name, address: '127.0.0.1', via }));
  return reacher.api('POST', '/apply', { yaml: JSON.stringify({ hosts }, null, 1), prune: true });
};

beforeAll(async () => {
  reacher = await startReacher();
});
afterAll(() => reacher.stop());

test('a way is up to three registered hosts, without a loop, and none of them can be removed', async () => {
  for (const [name, via] of [['a'], ['b', 'a'], ['c', 'B'], ['d', 'c'], ['x']]) await add(name, via);
  await expect(add('e', 'd')).rejects.toThrow('e via d via c via b via a is more than 3 hops');
  await expect(add('e', 'missing')).rejects.toThrow('there is no host missing');
  await expect(add('e', 'e')).rejects.toThrow('e via e is a loop');
  await expect(reacher.api('PATCH', '/hosts/a', { via: 'c' })).rejects.toThrow('a via c via b via a is a loop');
  await expect(reacher.api('PATCH', '/hosts/a', { via: 'x' })).rejects.toThrow('more than 3 hops');
  await expect(reacher.api('DELETE', '/hosts/b')).rejects.toThrow('reached through b: c');
  expect(await ways()).toEqual({ a: null, b: 'a', c: 'b', d: 'c', x: null });
});

test.each([[{ a: 'b', b: 'c', c: 'd', d: null }], [{ a: 'new', b: 'c', c: 'd', d: 'new', new: null }], [{ a: null }]])(
  'a team file leads to %o, in any order',
  async (vias) => {
    await apply(vias);
    expect(await ways()).toEqual(vias);
  },
);

test('a team file with a loop, or without a bastion that it uses, changes nothing', async () => {
  await expect(apply({ p: 'q', q: 'p' })).rejects.toThrow(/^line \d+: p via q via p is a loop/);
  await expect(apply({ p: 'a' })).rejects.toThrow('reached through a');
  expect(await ways()).toEqual({ a: null });
});

test('the CLI sets and clears each field, and the export and Claude see them', async () => {
  const flags = ['--via', 'a', '--description', 'The core switch', '--legacy-algorithms'];
  await reacher.cli(['host', 'add', 'switch', '--address', '127.0.0.1', ...flags]);
  await reacher.cli('host edit switch --port 9');
  expect((await reacher.cli('export')).stdout).toMatch(
    /via: a\n +description: The core switch\n +legacyAlgorithms: true/,
  );
  const { hosts } = await (await reacher.member(OWNER)).call('tailscale_status', { filter: 'core' });
  expect(hosts).toMatchObject([{ name: 'switch', via: 'a', description: 'The core switch' }]);
  await reacher.cli(['host', 'edit', 'switch', '--via', '', '--description', '', '--no-legacy-algorithms']);
  expect((await reacher.api('GET', '/hosts'))[1]).toMatchObject({
    via: null,
    description: null,
    legacyAlgorithms: false,
  });
});
