import { expect, test } from 'vitest';
import { redact, redactText } from '../../server/calls/redact.ts';
import { startTrail } from '../../server/calls/trail.ts';
import { parseJson } from '../../server/core/formats/json.ts';
import { quiet } from '../store/audit/log.ts';

const same = (text) => text;
const KEY = 'a1B2'.repeat(8);

test.each([
  ['PGPASSWORD=hunter2 psql', 'PGPASSWORD=# psql'],
  ['export DB_PASS="two words"; ls', 'export DB_PASS="#"; ls'],
  [`mysql --password 'two words' db`, `mysql --password '#' db`],
  ['deploy --api-key abc --token-file -', 'deploy --api-key # --token-file -'],
  ['{"client_secret": "a b", "n": 1}', '{"client_secret": "#", "n": 1}'],
  ['curl -d "{\\"password\\":\\"a b\\"}"', 'curl -d "{\\"password\\":\\"#\\"}"'],
  ['curl -H "Authorization: Token abc" x', 'curl -H "Authorization: Token #" x'],
  ['curl -s -u me:hunter2 x', 'curl -s -u me:# x'],
  ['psql postgres://me:hunter2@db/app', 'psql postgres://me:#@db/app'],
  ['https://a.test/?key=abc&q=1&X-Amz-Signature=def', 'https://a.test/?key=#&q=1&X-Amz-Signature=#'],
  [`echo ghp_${KEY} eyJ${KEY}.${KEY}`, 'echo ghp_# eyJ#'],
  [`-----BEGIN RSA PRIVATE KEY-----\n${KEY}\n-----END`, '-----BEGIN RSA PRIVATE KEY-----#-----END'],
  ['{"password":"a;b&c|d"}', '{"password":"#"}'],
  ['password = hunter2', 'password = #'],
  ['token= touch m', 'token= touch m'],
  ['echo token:\ntouch m', 'echo token:\ntouch m'],
  ['grep "token=" a; touch m; echo "b"', 'grep "token=" a; touch m; echo "b"'],
  ['echo -----BEGIN PRIVATE KEY-----\ntouch m', 'echo -----BEGIN PRIVATE KEY-----\ntouch m'],
  ['token=x;touch m', 'token=#;touch m'],
  ['token="$(touch m)"', 'token="$(touch m)"'],
  ['docker run -u 1000:1000 task-runner-with-a-long-name', 'docker run -u 1000:1000 task-runner-with-a-long-name'],
])('%s is kept as %s', (text, kept) => {
  expect(redactText(text, same)).toBe(kept.replaceAll('#', '[REDACTED]'));
});

test('secrets are hidden at any depth, and by the name beside them', () => {
  const input = parseJson(
    '{"a":[{"b":{"Api-Key":{"x":"s"},"auth":"s"}}],"env":[{"name":"DB_PASSWORD","value":"s"}],"id":12345678901234567890}',
  );
  expect(redact(input, same)).toEqual({
    a: [{ b: { 'Api-Key': '[REDACTED]', auth: '[REDACTED]' } }],
    env: [{ name: 'DB_PASSWORD', value: '[REDACTED]' }],
    id: '12345678901234567890',
  });
});

test('a huge input is kept at a bounded size', () => {
  const input = { list: Array(100_000).fill('x'.repeat(50)), more: 'y'.repeat(1_000_000) };
  expect(JSON.stringify(redact(input, same)).length).toBeLessThan(25_000);
});

test("a fan-out's row names every host and tag", async () => {
  const hosts = Array.from({ length: 200 }, (_, n) => `${'h'.repeat(50)}-${n}`);
  const actions = hosts.map((host) => ({ kind: 'ssh', host, tags: ['prod'], command: 'uptime' }));
  const call = { id: 'id', access: { member: { email: 'ana@example.com' } }, scrub: same };
  const rows = [];
  const audit = { append: async (row) => rows.push(row) };
  await startTrail(call, { name: 'ssh_exec', client: 'c', input: {}, actions }, { audit, log: quiet }).begin();
  expect(rows).toMatchObject([{ target: hosts.join(', '), tags: 'tag:prod' }]);
});

test('a call has one outcome, and nothing of its response but the status', async () => {
  const call = { id: 'id', access: { member: { email: 'ana@example.com' } }, scrub: same, cleared: [], further: [] };
  const rows = [];
  const trail = startTrail(
    call,
    { name: 'x', client: 'c', input: {} },
    { audit: { append: async (row) => rows.push(row) }, floods: { absorbs: () => false }, log: quiet },
  );
  await trail.begin();
  await trail.end('ok', { success: true, status: 200, body: 'a-reply', stdout: 'a-reply' });
  await trail.end('crashed', { success: false });
  expect(rows.slice(1).map(({ outcome, detail }) => ({ outcome, detail }))).toEqual([
    { outcome: 'ok', detail: { status: 200 } },
  ]);
});
