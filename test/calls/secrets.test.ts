import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createLog } from '../../server/service/log.ts';
import { readConfig } from '../../server/settings/config.ts';
import { sendJson, startUpstream } from '../support/loopback.ts';
import { registerClient } from '../support/oauth.ts';
import { hasPostgres, OWNER, startReacher } from '../support/reacher.ts';
import { hasSshd, startSshd } from '../support/sshd.ts';
import { createVisitor } from '../support/visitor.ts';

const MARK = '[REDACTED]';
// Plain words and hexadecimal, which only knowing them can hide from the audit log.
const [OWN, SHARED, SETTING] = ['own', 'shared', 'setting'].map((it) => `${it}-${randomBytes(12).toString('hex')}`);
const SITE = 'correct horse 9';
let reacher, api, ana, bo, reply;

const fetchAs = (who, path, args) => who.call('fetch_external', { url: `${api.origin}${path}`, ...args });
function echo(who, connection, value) {
  reply = value;
  return fetchAs(who, `/${connection}/doc`);
}
const store = (connection, secret, whose = { member: ana.email }) =>
  reacher.api('PUT', `/credentials/${connection}`, { secret, ...whose });

beforeAll(async () => {
  api = await startUpstream((_, response) => sendJson(response, reply ?? {}));
  reacher = await startReacher({ env: { REACHER_METRICS_TOKEN: SETTING, REACHER_APPROVAL_WAIT_SECONDS: '0' } });
  [ana, bo] = [await reacher.member('ana@example.com'), await reacher.member('bo@example.com')];
  const styles = { open: 'none', own: 'bearer', shared: 'bearer', digits: 'basic', elastic: 'basic', asks: 'none' };
  for (const [name, auth] of Object.entries(styles)) {
    await reacher.api('POST', '/connections', { name, origin: `${api.origin}/${name}`, auth, private: true });
    if (name === 'asks') await reacher.rule('ask', { everyone: true, connection: name, adminApproval: true });
    else await reacher.rule('allow', { everyone: true, connection: name });
  }
  await store('own', OWN);
  await store('shared', SHARED, { shared: true });
  await store('digits', 'svc:12345678');
  await store('elastic', 'elastic:changeme');
  await reacher.api('PUT', '/site-logins/wiki', { member: ana.email, site: api.origin, secret: SITE });
});
afterAll(() => Promise.all([reacher.stop(), api.stop()]));

test("another API's reply is scrubbed of the member's secrets and Reacher's own, and says how many", async () => {
  const masterKey = reacher.env.REACHER_MASTER_KEY ?? readFileSync(join(reacher.dir, 'master.key'), 'utf8').trim();
  const secrets = [OWN, SHARED, SITE, SETTING, masterKey, bo.token];
  expect(await echo(ana, 'open', secrets)).toMatchObject({ redacted: 6, body: secrets.map(() => MARK) });
});

test("a member's own secret does not test a guess at part of the team's", async () => {
  const di = await reacher.member('guesser@example.com');
  const [before, after] = ['the text before: ', ' and the text after'];
  for (const [guess, seen] of [
    [before + SHARED.slice(0, 3), before + MARK + after],
    [SHARED.slice(-3) + after, before + MARK + after],
    [before + SHARED, MARK + after],
  ]) {
    await reacher.api('PUT', '/site-logins/guess', { member: di.email, site: api.origin, secret: guess });
    expect((await echo(di, 'open', [before + SHARED + after, guess])).body).toEqual([seen, MARK]);
  }
});

test('an access token that Reacher issued is scrubbed, and a JWT of another issuer is not', async () => {
  const visitor = createVisitor(reacher.url);
  await visitor.join(reacher.ownerLink);
  const { access_token } = await (await registerClient(reacher.url)).connect(visitor);
  const foreign = access_token.replace(/^[^.]+/, Buffer.from('{"alg":"ES256","kid":"a"}').toString('base64url'));
  expect((await echo(ana, 'open', [access_token, foreign])).body).toEqual([MARK, foreign]);
});

test('a result in which nothing was replaced has no count, even if it holds the mark', async () => {
  expect(await echo(ana, 'open', { log: MARK })).not.toHaveProperty('redacted');
});

test("a colleague's own credential is not looked for", async () => {
  expect((await echo(bo, 'open', [OWN, SHARED])).body).toEqual([OWN, MARK]);
});

test('a secret is scrubbed from the call after it is stored', async () => {
  const secret = randomBytes(12).toString('hex');
  expect((await echo(bo, 'open', [secret])).body).toEqual([secret]);
  await store('own', secret, { member: bo.email });
  expect((await echo(bo, 'open', [secret])).body).toEqual([MARK]);
});

test('a short secret is replaced only as a whole word, and JSON stays JSON', async () => {
  expect(await echo(ana, 'digits', { id: 9123456780, ratio: 0.12345678 })).toEqual(
    expect.objectContaining({ body: { id: 9123456780, ratio: 0.12345678 } }),
  );
  expect(await echo(ana, 'digits', { pin: 12345678, note: 'is\n12345678', n: 1 })).toMatchObject({
    redacted: 2,
    body: { pin: MARK, note: `is\n${MARK}`, n: 1 },
  });
});

test('a word-like secret is replaced only in calls that sent it', async () => {
  expect((await echo(ana, 'open', ['changeme', 'elastic:changeme'])).body).toEqual(['changeme', MARK]);
});

test('a document that was scrubbed cannot be written back', async () => {
  const read = await echo(ana, 'elastic', { settings: { hint: 'use changeme' } });
  expect(read).toMatchObject({ redacted: 1, body: { settings: { hint: `use ${MARK}` } } });
  const sent = api.requests.length;
  for (const body of [read.body, JSON.stringify(read.body), { content: btoa(`a=${MARK}\n`) }, 'a=%5BREDACTED%5D']) {
    expect(await fetchAs(ana, '/elastic/doc', { method: 'PUT', body })).toMatchObject({
      code: 'invalid_input',
      error: expect.stringContaining('body holds [REDACTED]'),
      hint: expect.stringContaining('Send only'),
    });
  }
  expect(api.requests.length).toBe(sent);
  expect(await fetchAs(ana, `/elastic/doc?q=${MARK}`)).toMatchObject({ success: true });
});

test('storing a word-like secret draws a warning', async () => {
  const warning = expect.stringContaining('ordinary word');
  expect(await store('elastic', 'elastic:changeme')).toMatchObject({ warning });
  expect(await store('own', OWN)).not.toHaveProperty('warning');
  const commands = ['credential set shared', `site-login set old --site ${api.origin}`];
  for (const command of commands)
    expect((await reacher.cli(`${command} --member ${OWNER}`, { input: 'sesame' })).stderr).toEqual(warning);
});

test('the audit rows of a call, run or refused, hold no stored secret', async () => {
  await fetchAs(ana, `/open/audited/${OWN}`, { method: 'POST', body: { a: SHARED, b: SITE } });
  await fetchAs(ana, `/closed/audited/${OWN}`);
  await ana.call('fetch_external', { audited: OWN });
  const rows = JSON.stringify(await reacher.api('GET', '/audit?text=audited'));
  expect(rows).toContain(`/open/audited/${MARK}`);
  expect(rows).toContain(`/closed/audited/${MARK}`);
  for (const secret of [OWN, SHARED, SITE]) expect(rows + reacher.output()).not.toContain(secret);
});

test('the audit rows of admin operations hold no secret, and keep what was changed', async () => {
  const command = `deploy ${SHARED} --password hunter2hunter2`;
  const { id } = await reacher.rule('allow', { everyone: true, host: 'typed', command });
  await reacher.api('POST', '/hosts', { name: 'typed', address: '127.0.0.1', description: `log in with ${SETTING}` });
  const rows = await reacher.api('GET', '/audit?limit=2');
  expect(rows).toMatchObject([
    { target: 'typed', detail: { address: '127.0.0.1', description: `log in with ${MARK}` } },
    { target: `Everyone may run \`deploy ${MARK} --password ${MARK}\` on typed`, detail: { id } },
  ]);
});

test('a log line outside a call holds no secret of the settings, and no likely one', () => {
  const lines = [];
  const config = readConfig({ env: { REACHER_METRICS_TOKEN: SETTING }, dir: reacher.dir });
  const log = createLog(config, { write: (line) => lines.push(JSON.parse(line)) });
  log.error({ err: new Error(`refused ${SETTING}`), url: 'https://a.example/?token=hunter2', ms: 5 }, 'failed');
  expect(lines).toMatchObject([
    { err: expect.stringContaining(`Error: refused ${MARK}\n    at `), url: `https://a.example/?token=${MARK}`, ms: 5 },
  ]);
});

test("storing a tool's or a target's name as a secret does not hide them in the audit log", async () => {
  const cy = await reacher.member('cy@example.com');
  await reacher.api('POST', '/connections', {
    name: 'prod-1',
    origin: `${api.origin}/prod`,
    auth: 'none',
    private: true,
  });
  await reacher.rule('allow', { everyone: true, connection: 'prod-1' });
  for (const secret of ['prod-1', 'fetch_external'])
    await reacher.api('PUT', `/site-logins/${secret}`, { member: cy.email, site: api.origin, secret });
  await fetchAs(cy, '/prod/a', { method: 'POST' });
  expect(await reacher.api('GET', '/audit?limit=1')).toMatchObject([{ action: 'fetch_external', target: 'prod-1' }]);
});

test('an approval request is scrubbed, and an admin is never asked about hidden syntax', async () => {
  const { approval_url } = await fetchAs(ana, '/asks/a', { method: 'POST', body: `a=${OWN}` });
  const request = await reacher.api('GET', `/approvals/${approval_url.split('/').at(-1)}`);
  expect(JSON.stringify(request)).toContain(`a=${MARK}`);
  expect(await fetchAs(ana, '/asks/a', { method: 'POST', body: `echo ${SITE}` })).toMatchObject({
    code: 'holds_secret',
  });
});

test('rule check answers a right guess as it does a wrong one', async () => {
  async function check(guess) {
    const call = { member: bo.email, tool: 'fetch_external', arguments: { url: `${api.origin}/closed/${guess}` } };
    return JSON.stringify(await reacher.api('POST', '/rules/check', call)).replaceAll(guess, '');
  }
  expect(await check(SHARED)).toMatch(/deny/i);
  expect(await check(SHARED)).toBe(await check('a-wrong-guess'));
});

test.skipIf(!hasPostgres)('a damaged credential fails no other call', async () => {
  await reacher.sql("update credentials set sealed = '\\x01' where name = 'digits'");
  expect((await echo(ana, 'open', [OWN])).body).toEqual([MARK]);
});

describe.skipIf(!hasSshd)('on a host', () => {
  let sshd, file;
  const run = (command, args) => ana.call('ssh_exec', { hostname: 'web', command, ...args });
  beforeAll(async () => {
    sshd = await startSshd();
    await sshd.register(reacher, 'web', [ana]);
    await reacher.rule('allow', { everyone: true, host: 'web' });
    file = join(sshd.home, 'app.env');
    writeFileSync(file, `A=${OWN}\nB=${SHARED}\nC=changeme\n`);
  });
  afterAll(() => sshd.stop());

  test('a file that holds stored credentials is scrubbed, and cannot be written back', async () => {
    const { stdout, redacted } = await run(`cat ${file}`);
    expect([stdout, redacted]).toEqual([`A=${MARK}\nB=${MARK}\nC=changeme\n`, 2]);
    expect(await run(`cat > ${file}`, { stdin: stdout })).toMatchObject({ code: 'invalid_input' });
    expect(await run(`echo 'A=${MARK}' > ${file}`)).toMatchObject({ code: 'invalid_input' });
    expect(readFileSync(file, 'utf8')).toContain(OWN);
  });

  test("a job's later output is scrubbed, and so is its command in the audit log", async () => {
    const gate = join(sshd.home, 'gate');
    const { job } = await run(`until [ -e ${gate} ]; do sleep 0.05; done; echo later ${OWN}`, { wait: 0 });
    writeFileSync(gate, '');
    expect(await ana.call('ssh_exec', { job })).toMatchObject({ stdout: `later ${MARK}\n`, redacted: 2 });
    const rows = JSON.stringify(await reacher.api('GET', '/audit'));
    expect(rows).toContain(`echo later ${MARK}`);
    expect(rows).not.toContain(OWN);
  });
});
