import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startTeam } from '../calls/approvals/team.ts';
import { hasNamespaces, startNamespace } from '../support/namespaces.ts';
import { program } from '../support/programs.ts';
import { startSshd } from '../support/sshd.ts';
import { startPrometheus } from './prometheus.ts';
import { tally } from './tally.ts';

const SHOP = fileURLToPath(new URL('shop.mjs', import.meta.url));
const KEY = 'the-key-of-the-payments-service';
const settings = (port) => `workers = 4\npayments_url = http://127.0.0.1:${port}/charge\npayments_key = ${KEY}\n`;

const job = tally('An incident');
let team, ana, prometheus, dir;
let [networks, servers] = [[], []];

/** A call that must succeed without asking. */
async function run(tool, args) {
  const result = await ana.call(tool, args);
  expect([result.error, result.truncated]).toEqual([undefined, undefined]);
  return result;
}

/** A call that must ask. `check` is given the approval page, before Ana approves. */
async function approved(args, check) {
  const asked = await ana.call('ssh_exec', args);
  expect(asked.code).toBe('approval_required');
  check((await ana.visitor.go(asked.approval_url)).html);
  await ana.decide(asked, 'approve');
  return run('ssh_exec', args);
}

// Neither network is joined to this machine's. The only way in is the bastion's sshd.
beforeAll(async () => {
  if (!hasNamespaces) throw new Error('This job needs network namespaces, which take root and iproute2.');
  networks = await Promise.all([startNamespace(), startNamespace()]);
  networks[0].join(networks[1], '198.51.100.1', '198.51.100.2');
  servers = await Promise.all(networks.map((namespace) => startSshd({ namespace })));
  const [bastion, web] = servers;

  dir = join(web.home, 'shop');
  mkdirSync(dir);
  writeFileSync(join(dir, 'shop.conf'), settings(7401));
  writeFileSync(join(dir, 'shop.log'), '2026-01-05T09:00:00.000Z INFO checkout paid\n'.repeat(20_000));
  networks[1].run([process.execPath, SHOP], { cwd: dir, stdio: 'ignore' });
  prometheus = startPrometheus(networks[1], {
    target: { targets: ['127.0.0.1:8080'], labels: { host: 'web' } },
    alert: { alert: 'CheckoutFails', expr: 'shop_checkout_works == 0', annotations: { log: join(dir, 'shop.log') } },
  });

  team = await startTeam();
  const { reacher } = team;
  ana = await team.person('ana@example.com', { groups: ['oncall'] });
  const port = await networks[0].door([program('sshd'), '-i', '-e', '-f', join(bastion.dir, 'config')]);
  await bastion.register(reacher, 'bastion', [ana], { port });
  await web.register(reacher, 'web', [ana], { address: '198.51.100.2', via: 'bastion' });
  await reacher.api('PUT', '/credentials/api', { shared: true, secret: KEY });
  for (const line of [
    `connection add metrics --preset prometheus --origin ${prometheus.origin} --via web`,
    ...['--host web', '--connection metrics'].flatMap((target) => [
      `rule add allow --group oncall ${target} --reads`,
      `rule add ask --group oncall ${target}`,
    ]),
  ]) {
    expect(await reacher.cli(line), line).toMatchObject({ code: 0 });
  }
  job.watch(reacher);
  await prometheus.until('ALERTS');
});
afterAll(async () => {
  await Promise.all([team, prometheus].map((it) => it?.stop()));
  for (const it of [...servers, ...networks]) await it.stop();
});

test('a fault behind a bastion is found without an approval, and mended with two', async () => {
  expect(JSON.stringify(await run('tailscale_status', {}))).toContain('"web"');
  const { body } = await run('fetch_external', { url: `${prometheus.origin}/api/v1/alerts` });
  expect(body.data.alerts).toMatchObject([{ state: 'firing', labels: { alertname: 'CheckoutFails' } }]);
  const [{ labels, annotations }] = body.data.alerts;
  const hostname = labels.host;
  async function checkoutWorks() {
    const { body } = await run('fetch_external', {
      url: `${prometheus.origin}/api/v1/query`,
      method: 'POST',
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
      body: { query: `shop_checkout_works{host="${hostname}"}` },
    });
    return body.data.result[0].value[1];
  }
  expect(await checkoutWorks()).toBe('0');

  const log = await run('ssh_exec', { hostname, path: annotations.log, find: 'error' });
  const [, refused, path] = /ECONNREFUSED 127\.0\.0\.1:(\d+) \(see (.+)\)/.exec(log.content);
  const [listening] = /\b74\d\d\b/.exec((await run('ssh_exec', { hostname, command: 'ss -ltn src 127.0.0.1' })).stdout);
  const { content, revision } = await run('ssh_exec', { hostname, path });
  expect(content).toContain(`:${refused}/charge\npayments_key = [REDACTED]`);
  expect(job.approvals.size).toBe(0);

  const edit = [{ old: `:${refused}`, new: `:${listening}` }];
  await approved({ hostname, path, revision, edit }, (page) => {
    expect(page).toMatch(/-payments_url = \S+:7401\/charge.*\+payments_url = \S+:7402\/charge/s);
    expect(page).not.toContain(KEY);
    expect(readFileSync(path, 'utf8')).toBe(settings(7401));
  });
  expect(readFileSync(path, 'utf8')).toBe(settings(7402));
  await approved({ hostname, cwd: dir, command: 'kill -HUP "$(cat shop.pid)"' }, (page) => {
    expect(page).toContain('kill -HUP');
  });

  await prometheus.until('shop_checkout_works == 1');
  expect(await checkoutWorks()).toBe('1');
  expect((await run('ssh_exec', { hostname, path: annotations.log, tail: 1 })).content).toContain('checkout paid');
  expect(job.approvals.size).toBe(2);

  const audit = JSON.stringify(await team.reacher.api('GET', '/audit?limit=200'));
  expect(audit).toContain('+payments_url = http://127.0.0.1:7402/charge');
  expect(audit + JSON.stringify(job.calls)).not.toContain(KEY);
});
