import { afterAll, beforeAll, expect, test } from 'vitest';
import { parseCommands } from '../../../server/core/browser/command.ts';
import { environmentRule } from '../../../server/core/rule.ts';
import { createGuard } from '../../../server/net/guard.ts';
import { decideSite } from '../../../server/policy/site.ts';
import { createGate } from '../../../server/reach/browser/gate.ts';
import { webOrigin } from '../../../server/reach/browser/origin.ts';
import { startTrap } from './fixtures.ts';

// No browser runs here: under `*`, it could be let out to the internet.
let trap, origin;
const rule = (effect, site, id = effect) => environmentRule(id, effect, { kind: 'everyone' }, { kind: 'site', site });
const gateOf = (access, guard = createGuard('http://127.0.0.1:9')) => createGate(guard, async () => access);

beforeAll(async () => {
  trap = await startTrap();
  origin = `http://127.0.0.1:${trap.port}`;
});
afterAll(() => trap.stop());

test('a wildcard never opens a private address', async () => {
  const gate = gateOf({ rules: [rule('allow', '*')] });
  const origins = [origin, `http://[::1]:${trap.port}`, `http://localhost:${trap.port}`];
  for (const it of origins) await expect(gate.dial(it)).rejects.toMatchObject({ code: 'address_refused' });
  expect([gate.takeRefused(), gate.takeRefused(), trap.hits()]).toEqual([origins, [], []]);
});

test('an exact rule does, but not for another scheme, a protected port or a disabled member', async () => {
  const guard = createGuard('http://127.0.0.1:9');
  const gate = gateOf({ rules: [rule('allow', origin)] }, guard);
  (await gate.dial(origin)).destroy();
  await expect(gate.dial(origin.replace('http', 'https'))).rejects.toMatchObject({ code: 'denied' });
  await expect(gateOf(undefined).dial(origin)).rejects.toMatchObject({ code: 'denied' });
  guard.protect(trap.port);
  await expect(gate.dial(origin)).rejects.toThrow(/Reacher itself/);
});

test('an approval lets a site load under that same rule, and be acted on in that call alone', () => {
  const asking = { rules: [rule('ask', origin)] };
  const gate = gateOf(asking);
  expect(gate.objection(origin, asking)?.code).toBe('denied');
  gate.begin([{ origin, ruleId: 'ask' }]);
  expect(() => gate.admitAction(origin, asking)).not.toThrow();
  gate.begin([]);
  expect(gate.objection(origin, asking)).toBeUndefined();
  expect(() => gate.admitAction(origin, asking)).toThrow(/must ask/);
  expect(gate.objection(origin, { rules: [rule('ask', origin, 'another')] })?.code).toBe('denied');
  expect(gate.objection(origin, { rules: [...asking.rules, rule('deny', '*')] })?.code).toBe('denied');
});

test("an approval covers a frame only if the same rule asks about the frame's site", () => {
  const access = { rules: [rule('ask', 'https://*.wiki.test', 'wiki'), rule('ask', 'https://bank.test', 'bank')] };
  const gate = gateOf(access);
  gate.begin([{ origin: 'https://www.wiki.test', ruleId: 'wiki' }]);
  const frames = ['https://editor.wiki.test', 'https://bank.test', 'https://closed.test'];
  expect(frames.map((frame) => gate.isApprovedAlike(frame, access))).toEqual([true, false, false]);
});

test.each([
  ['https://bank.test..', 'deny'],
  ['https://BANK.test.../a', 'deny'],
  ['http://bank.test', 'deny'],
  ['http://pay.shop.test', 'ask'],
  ['https://plain.test', 'allow'],
])('under a wildcard, another spelling gets past no deny or ask: %s', (typed, verdict) => {
  const rules = [
    rule('allow', '*'),
    rule('deny', 'https://bank.test'),
    rule('deny', 'http://plain.test'),
    rule('ask', 'https://*.shop.test'),
  ];
  for (const url of [typed, parseCommands(`open ${typed}`)[0].url]) {
    expect(decideSite({ origin: webOrigin(url) }, rules).verdict).toBe(verdict);
  }
});

test('a rule for https does not open http', () => {
  for (const effect of ['allow', 'ask']) {
    expect(decideSite({ origin: 'http://a.test' }, [rule(effect, 'https://a.test')]).verdict).toBe('deny');
  }
});
