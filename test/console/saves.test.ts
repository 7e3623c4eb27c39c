import { expect, onTestFinished, test } from 'vitest';
import { STORES, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

// The embedded store has one connection, so a check that read outside its change's transaction would hang there.
test.each(STORES)('on %s, all but one of several saves at once are a conflict', async (store) => {
  const reacher = await startReacher({ store });
  onTestFinished(reacher.stop);
  const admin = createVisitor(reacher.url);
  await admin.join(reacher.ownerLink);
  await reacher.api('POST', '/members', { email: 'race@example.com' });
  await reacher.api('POST', '/hosts', { name: 'race', address: '127.0.0.1', port: 9 });
  await reacher.api('POST', '/connections', { name: 'race', origin: 'http://127.0.0.1:9' });
  const { id } = await reacher.rule('deny', { everyone: true, host: 'race' });
  for (const [path, field] of [
    ['/members/race@example.com', 'groups'],
    ['/members', 'keepOutputDays'],
    ['/hosts/race', 'port'],
    ['/connections/race', 'description'],
    [`/rules/${id}`, 'login'],
  ]) {
    const page = await admin.go(path);
    const saves = await Promise.all(['1', '2', '3'].map((value) => admin.press(page, 'Save', { [field]: value })));
    expect(saves.map(({ status }) => status).sort(), path).toEqual([200, 409, 409]);
  }
  const stored = await admin.press(await admin.go('/credentials/race'), 'Save', { 'field:token': 'a-token-of-mine' });
  expect(stored.html).toContain('Stored.');
});
