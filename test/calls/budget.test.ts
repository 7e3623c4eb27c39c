import { expect, test } from 'vitest';
import { createLane } from '../../server/calls/budget/lane.ts';
import { createPool } from '../../server/calls/budget/pool.ts';
import { createBudget } from '../../server/calls/budget.ts';
import { openCall } from '../../server/calls/open-call.ts';

const MB = 2 ** 20;
const never = () => new AbortController().signal;

test('members take turns, however many one of them has queued', async () => {
  const lane = createLane(1, 'things');
  const order = [];
  const use = (member) =>
    lane.enter(member, never()).then((leave) => {
      order.push(member);
      leave();
    });
  await Promise.all([...'aaaabbc'].map(use));
  expect(order.join('')).toBe('abcabaa');
});

test('one member never takes every place, and leaving twice frees only one', async () => {
  const lane = createLane(2, 'things');
  const [leave] = await Promise.all([...'ab'].map((member) => lane.enter(member, never())));
  const entered = [];
  for (const member of 'aac') lane.enter(member, never()).then(() => entered.push(member));
  leave();
  leave();
  await new Promise(setImmediate);
  expect(entered).toEqual(['c']);
});

test('a wait ends in busy at its deadline, or at once in a full queue, which still admits another member', async () => {
  const lane = createLane(1, 'things');
  const leave = await lane.enter('a', never());
  const deadlines = [...'a'.repeat(64)].map((member) => ({ member, deadline: new AbortController() }));
  const waits = deadlines.map(({ member, deadline }) => lane.enter(member, deadline.signal).catch(({ code }) => code));
  await expect(lane.enter('a', never())).rejects.toMatchObject({ code: 'busy' });
  const other = lane.enter('d', never());
  for (const { deadline } of deadlines) deadline.abort();
  expect(new Set(await Promise.all(waits))).toEqual(new Set(['busy']));
  leave();
  expect(await other).toBeTypeOf('function');
});

test('allowances share one count, each up to its own limits, and the rest is for members who hold little', () => {
  const upTo = createPool({ total: 12, perMember: 1 });
  const [allowance, lower] = [upTo({ total: 10, perMember: 6 }), upTo({ total: 7, perMember: 6 })];
  const [a, b, c, d, e] = [...'abcde'].map(allowance);
  expect([a.resize(7), a.resize(6), lower('a').resize(1), lower('b').resize(2)]).toEqual([false, true, false, false]);
  expect([b.resize(5), b.resize(4), c.resize(2), c.resize(1)]).toEqual([false, true, false, true]);
  expect([d.resize(1), e.resize(1), a.resize(0), c.resize(5)]).toEqual([true, false, true, true]);
});

test('a call that outgrows the pool takes one place for all that it needs, and gives that back', async () => {
  const budget = createBudget();
  const [first, second] = [1, 2].map(() => openCall({ member: { id: 'a' } }, {}, { budget }));
  expect(first.memory.reserve(25 * MB)).toBeUndefined();
  await first.memory.reserve(25 * MB);
  expect([first.memory.reserve(MB), second.memory.reserve(25 * MB)]).toEqual([undefined, undefined]);

  const order = [];
  const waiting = second.memory.reserve(25 * MB).then(() => order.push('entered'));
  await new Promise(setImmediate);
  order.push('closed');
  first.close();
  await waiting;
  second.close();
  expect([order, budget.calls('a').resize(64 * MB)]).toEqual([['closed', 'entered'], true]);
});

test('while five members stall all the transfers that they can, another starts a call and moves a file', () => {
  const budget = createBudget();
  const turns = [...'abcde'.repeat(12)].map((member) => budget.holding(member, never()).reserve(4 * MB));
  expect(turns.filter(Boolean).length).toBeGreaterThan(30);
  expect([budget.calls('f').resize(MB / 4), budget.holding('f', never()).reserve(4 * MB)]).toEqual([true, undefined]);
});

test('what a call already holds is never refused, and leaves no room for its member’s next call until it ends', () => {
  const budget = createBudget();
  const memory = budget.holding('a', never());
  memory.holds(70 * MB);
  expect([budget.calls('a').resize(MB), budget.calls('b').resize(MB)]).toEqual([false, true]);
  memory.close();
  expect(budget.calls('a').resize(MB)).toBe(true);
});
