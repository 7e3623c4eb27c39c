import { afterAll, beforeAll, expect, test } from 'vitest';
import { startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

const COUNT = 120;
const numbers = Array.from({ length: COUNT }, (_, index) => String(index).padStart(3, '0'));
let reacher, admin;

beforeAll(async () => {
  reacher = await startReacher();
  admin = createVisitor(reacher.url);
  await admin.join(reacher.ownerLink);
  const file = {
    members: numbers.map((n) => ({ email: `item-${n}@example.com`, groups: [`team-${n}`] })),
    hosts: numbers.map((n) => ({ name: `item-${n}`, address: '127.0.0.1', login: 'app', tags: [`rack-${n[2]}`] })),
    connections: numbers.map((n) => ({ name: `item-${n}`, origin: `http://127.0.0.1:9/${n}` })),
    rules: numbers.map((n) => ({ effect: 'ask', everyone: true, host: `item-${n}` })),
  };
  await reacher.api('POST', '/apply', { yaml: JSON.stringify(file) });
});
afterAll(() => reacher.stop());

const itemsOn = ({ html }) => [...new Set(/<tbody>.*?<\/tbody>/s.exec(html)?.[0].match(/item-\d+/g))];
const linkOn = ({ html }, label) => new RegExp(`href="([^"]*)">${label}<`).exec(html)?.[1].replaceAll('&amp;', '&');

test.each([
  ['/hosts', 'hosts'],
  ['/rules', 'rules'],
  ['/access', 'rules'],
  ['/members', 'members'],
  ['/connections', 'connections'],
  ['/credentials', 'connections'],
])('%s shows each row once, a page at a time, and searches all pages', async (path, noun) => {
  const seen = [];
  for (let next = path; next; ) {
    const page = await admin.go(next);
    expect(itemsOn(page).length).toBeLessThanOrEqual(50);
    expect(page.html).not.toMatch(/<option[^>]*item-/);
    seen.push(...itemsOn(page));
    next = linkOn(page, 'Next')?.endsWith(`#${noun}`) && linkOn(page, 'Next');
  }
  expect(seen.toSorted()).toEqual(numbers.map((n) => `item-${n}`));
  expect(itemsOn(await admin.go(`${path}?find-${noun}=+ITEM-119+`))).toEqual(['item-119']);
});

test('a search takes words in any order and stays across pages, and any page number shows rows', async () => {
  expect(itemsOn(await admin.go('/hosts?find-hosts=tag:rack-7+item-11'))).toEqual(['item-117']);
  const second = await admin.go(linkOn(await admin.go('/hosts?find-hosts=item-0'), 'Next'));
  expect(second.html).toContain('51 to 100 of 100');
  for (const page of ['99', '-1', 'x', '1.5'])
    expect(itemsOn(await admin.go(`/hosts?page-hosts=${page}`))).not.toEqual([]);
  expect((await admin.go('/hosts?find-hosts=none')).html).toContain('None has all of those words');
});

test('an audience is typed where there are too many to choose from, and a mistyped one adds nothing', async () => {
  const page = await admin.go('/rules?kind=host');
  const add = (audience) => admin.press(page, 'Add rule', { audience, effect: 'deny', host: 'db' });
  expect((await add(' Item-007@example.com')).html).toContain('Added: item-007@example.com may not');
  expect((await add('Team 007')).html).toContain('Added: Group team-007 may not');
  expect((await add('Everyone')).html).toContain('Added: Nobody may');
  expect((await add('taem-007')).html).toContain('There is no group taem-007');
  await admin.press(await admin.go('/hosts'), 'Add host', { name: 'new', address: '127.0.0.1', audience: 'taem-007' });
  expect((await reacher.api('GET', '/hosts')).length + (await reacher.api('GET', '/groups')).length).toBe(2 * COUNT);
});
