import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { base32 } from '../../../server/auth/totp.ts';
import { belongsTo } from '../../../server/core/browser/sign-ins.ts';
import { startAgentBrowser } from '../../../server/reach/browser/chromium/agent-browser.ts';
import { MAX_OUTPUT_BYTES, startAgentShell } from '../../../server/reach/browser/chromium/agent-shell.ts';
import { openBridge } from '../../../server/reach/browser/chromium/bridge.ts';
import { memoryLimits, overweight } from '../../../server/reach/browser/chromium/memory.ts';
import { installAgentBrowser } from '../../../server/reach/browser/chromium/programs.ts';
import { createWorkspace } from '../../../server/reach/browser/chromium/workspace.ts';
import { pickerValue } from '../../../server/reach/browser/controls/picker-value.ts';
import { placesOf } from '../../../server/reach/browser/sign-ins/places.ts';
import { codeOf, parseSeed } from '../../../server/vault/one-time-codes.ts';
import { scratchDir } from '../../support/loopback.ts';

test("agent-browser's line to Chromium takes its secret URL, once", async () => {
  const [life, lent] = [new AbortController(), []];
  onTestFinished(() => life.abort());
  const url = new URL(await openBridge({ lend: (line) => lent.push(line) }, life.signal));
  await expect(once(new WebSocket(`${url.origin}/devtools/browser/guess`), 'open')).rejects.toThrow(/401/);
  await once(new WebSocket(url), 'open');
  await expect(once(connect(Number(url.port), url.hostname), 'connect')).rejects.toThrow(/ECONNREFUSED/);
  expect(lent).toHaveLength(1);
  lent[0].close();
});

test('agent-browser starts no browser of its own', async () => {
  const [life, workspace, dir] = [new AbortController(), await createWorkspace(), scratchDir()];
  onTestFinished(() => {
    life.abort();
    return workspace.destroy();
  });
  for (const name of ['chromium', 'google-chrome']) {
    writeFileSync(join(dir, name), `#!/bin/sh\n: > ${dir}/started\n`, { mode: 0o755 });
  }
  workspace.env.PATH = `${dir}:${workspace.env.PATH}`;
  const binary = await installAgentBrowser(dir);
  await startAgentBrowser({ binary, workspace, devToolsUrl: '', waitMs: 1_000, signal: life.signal, onLost() {} });
  expect(existsSync(join(dir, 'started'))).toBe(false);
});

test('a command that prints too much fails alone, and each of the next gets its own output', async () => {
  const [life, workspace] = [new AbortController(), await createWorkspace()];
  onTestFinished(() => {
    life.abort();
    return workspace.destroy();
  });
  const binary = join(workspace.dir, 'printer');
  writeFileSync(binary, '#!/bin/sh\nread -r size; touch "began-$size"; yes | head -c "$size"\n', { mode: 0o755 });
  const run = startAgentShell(
    binary,
    workspace,
    { cwd: workspace.dir, env: workspace.env, signal: life.signal },
    () => {},
  );
  await expect(run(String(MAX_OUTPUT_BYTES + 1))).rejects.toMatchObject({ code: 'too_large' });
  const outputs = Promise.all(['3', '1', '2'].map(run));
  // This blocks the process, so that the first two outputs are read in one piece.
  execSync('until [ -e began-2 ]; do sleep 0.01; done', { cwd: workspace.dir, timeout: 60_000 });
  expect(await outputs).toEqual(['y\ny', 'y', 'y\n']);
});

test.each([
  [512, { totalMb: 512, pageMb: 256, sessions: 1 }],
  [2_048, { totalMb: 1_024, pageMb: 512, sessions: 3 }],
  [16_384, { totalMb: 15_360, pageMb: 7_680, sessions: 8 }],
])('the limits on a machine of %i MB', (machine, limits) => expect(memoryLimits(machine)).toEqual(limits));

test('when browsers together take too much, only the largest ends', () => {
  const weights = new Map([400, 480, 300].map((totalMb) => [totalMb, { totalMb, pageMb: totalMb - 100 }]));
  expect([...overweight(weights, memoryLimits(2_048))]).toEqual([[480, expect.stringContaining('1024 MB')]]);
});

test.each([
  ['date', ' 2026/3/5 ', '2026-03-05'],
  ['date', '5th Mar 2026', '2026-03-05'],
  ['date', '31.03.2026', '2026-03-31'],
  ['date', '3/31/2026', '2026-03-31'],
  ['date', '03/04/2026', '03/04/2026'],
  ['time', '12 AM', '00:00'],
  ['time', '12:05 p.m.', '12:05'],
  ['time', '9:05:30', '09:05:30'],
  ['datetime-local', '2026-03-05T09:00:00', '2026-03-05T09:00'],
  ['datetime-local', 'March 5, 2026 5:30 pm', '2026-03-05T17:30'],
  ['month', 'March 2026', '2026-03'],
  ['month', '2026-01', '2026-01'],
])('a %s written as %j is %s', (type, given, value) => expect(pickerValue(type, given)).toBe(value));

// RFC 6238, appendix B.
test.each([
  ['SHA1', 20, '07081804'],
  ['SHA256', 32, '68084774'],
  ['SHA512', 64, '25091201'],
])('a link for %s gives the code of the standard', (algorithm, length, code) => {
  const secret = base32(Buffer.from('1234567890'.repeat(7).slice(0, length)));
  const seed = parseSeed(`otpauth://totp/App:ada?secret=${secret}&issuer=App&digits=8&algorithm=${algorithm}\n`);
  expect(codeOf(seed, 1_111_111_109_000)).toBe(code);
});

test.each([
  ['.example.com', true],
  ['app.example.com', true],
  ['example.com', false],
  ['.pp.example.com', false],
  ['http://app.example.com', false],
])('what is stored at %s belongs to https://app.example.com: %s', (place, belongs) => {
  expect(belongsTo(place, 'https://app.example.com')).toBe(belongs);
});

test('a site is saved if it holds something of its own, and while the session has room', () => {
  const storage = (chars) => ({ items: chars ? [['a', 'b'.repeat(chars)]] : [], databases: [] });
  const { places, unsaved } = placesOf({
    cookies: ['.app.test', 'api.other.test', 'closed.test'].map((domain) => ({ name: 'id', value: '1', domain })),
    shown: [
      ['https://www.app.test', storage(0)],
      ['https://empty.test', storage(0)],
      ...[1, 2, 3, 4].map((n) => [`https://${n}.test`, storage(1e6)]),
    ],
    contacted: ['https://cdn.app.test', 'https://api.other.test'],
  });
  expect([...places.keys()].join(' ')).toBe(
    'https://www.app.test .app.test https://1.test https://2.test https://3.test https://api.other.test api.other.test',
  );
  expect(unsaved).toEqual(['https://4.test']);
});
