import { expect, test } from 'vitest';
import { createAllowance, createLane } from '../../server/calls/budget.ts';
import { openCall } from '../../server/calls/open-call.ts';
import { createRoomFor } from '../../server/reach/http/room.ts';

const never = () => new AbortController().signal;

test('members take turns, however many one of them has queued', async () => {
  const lane = createLane(1, 1, 'things');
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
  const lane = createLane(3, 2, 'things');
  const [leave] = await Promise.all([...'aab'].map((member) => lane.enter(member, never())));
  const entered = [];
  for (const member of 'aac') lane.enter(member, never()).then(() => entered.push(member));
  leave();
  leave();
  await new Promise(setImmediate);
  expect(entered).toEqual(['c']);
});

test('a wait ends in busy at its deadline, or at once in a full queue, which still admits another member', async () => {
  const lane = createLane(1, 1, 'things');
  const leave = await lane.enter('a', never());
  const deadlines = [...'abc'.repeat(64)].map((member) => ({ member, deadline: new AbortController() }));
  const waits = deadlines.map(({ member, deadline }) => lane.enter(member, deadline.signal).catch(({ code }) => code));
  await expect(lane.enter('a', never())).rejects.toMatchObject({ code: 'busy' });
  const other = lane.enter('d', never());
  for (const { deadline } of deadlines) deadline.abort();
  expect(new Set(await Promise.all(waits))).toEqual(new Set(['busy']));
  leave();
  expect(await other).toBeTypeOf('function');
});

test('a call has one place for all its large replies, though a driver copies it, and gives that back', async () => {
  const lane = createLane(1, 1, 'things');
  const roomFor = createRoomFor(lane, {});
  const call = openCall({ member: { id: 'a' } }, {}, false);
  for (const copy of [{ ...call }, { ...call }]) await roomFor(copy, { request: {}, action: {} }).inMemory();
  call.close();
  expect(await lane.enter('b', never())).toBeTypeOf('function');
});

test('an allowance has a limit for each member and in all, and assures everyone a little', () => {
  const allowance = createAllowance({ total: 10, perMember: 6, assured: 1 });
  const [a, b, c] = [...'abc'].map(allowance);
  expect([a.resize(7), a.resize(6), allowance('a').resize(1)]).toEqual([false, true, false]);
  expect([b.resize(5), b.resize(4), c.resize(2), c.resize(1)]).toEqual([false, true, false, true]);
  expect([a.resize(0), c.resize(6)]).toEqual([true, true]);
});
