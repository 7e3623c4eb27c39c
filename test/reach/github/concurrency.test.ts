import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startGithub } from '../../support/github.ts';
import { OWNER, STORES, startReacher } from '../../support/reacher.ts';

describe.each(STORES)('on the %s store', (store) => {
  let github, replicas, token;
  const kb = (i, args) => replicas[i % replicas.length].call(token, 'gist_kb', args);

  beforeAll(async () => {
    github = await startGithub();
    replicas = [await startReacher({ store, env: github.env })];
    if (store === 'postgres') replicas.push(await startReacher({ env: replicas[0].env }));
    ({ token } = await replicas[0].member(OWNER));
  });
  afterAll(() => Promise.all([github, ...replicas].map((it) => it.stop())));

  test('concurrent appends, by id and by title, lose nothing', async () => {
    const { id, files } = github.add({ 'cc--log': 'start' });
    const lines = Array.from({ length: 12 }, (_, i) => `line ${i}`);
    await Promise.all(
      lines.map((content, i) => kb(i, { action: 'append', content, ...(i % 3 ? { id } : { title: 'log' }) })),
    );
    expect(files['cc--log'].split('\n').sort()).toEqual([...lines, 'start'].sort());
  });

  test('concurrent creates of one title make one entry', async () => {
    const results = await Promise.all([0, 1, 2, 3].map((i) => kb(i, { action: 'create', title: 'new', content: 'x' })));
    expect(results.map(({ code = 'ok' }) => code).sort()).toEqual(['conflict', 'conflict', 'conflict', 'ok']);
  });

  test.runIf(store === 'postgres')('a write that got no answer keeps its lease until that expires', async () => {
    const { id, files } = github.add({ 'cc--cut': 'start' });
    github.intercept = (method, response) => method === 'PATCH' && Boolean(response.destroy());
    expect(await kb(0, { action: 'append', id, content: 'unanswered' })).toMatchObject({ code: 'connection_lost' });
    github.intercept = undefined;
    expect(await replicas[0].sql('update note_leases set expires_at = now() returning key')).toHaveLength(1);
    await kb(1, { action: 'append', id, content: 'next' });
    expect(files['cc--cut']).toBe('start\nnext');
  });
});
