// An on-call job on a real sshd and nginx, under the two rules that we recommend.
import { spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { freePort, scratchDir, startUpstream } from '../../support/loopback.ts';
import { program } from '../../support/programs.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { hasSshd, startSshd } from '../../support/sshd.ts';
import { createVisitor } from '../../support/visitor.ts';

describe.skipIf(!hasSshd || !program('nginx'))('reads run, the rest asks', () => {
  const cleanUp = [];
  let dir;
  let site;
  let app;
  let sshd;
  let reacher;
  let owner;
  let visitor;

  beforeAll(async () => {
    dir = scratchDir();
    cleanUp.push(() => rmSync(dir, { recursive: true }));
    app = await startUpstream();
    cleanUp.push(app.stop);
    const [port, deadPort] = [await freePort(), await freePort()];
    site = `http://127.0.0.1:${port}`;
    for (const folder of ['bin', 'logs', 'conf.d']) mkdirSync(join(dir, folder));
    const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi']
      .map((it) => `${it}_temp_path tmp;`)
      .join(' ');
    writeFileSync(
      join(dir, 'nginx.conf'),
      `pid nginx.pid; events {} http { access_log logs/access.log; ${temporary} include conf.d/*.conf; }\n`,
    );
    writeFileSync(
      join(dir, 'conf.d/shop.conf'),
      `server {\n  listen 127.0.0.1:${port};\n  location / {\n    proxy_pass http://127.0.0.1:${deadPort};\n  }\n}\n`,
    );
    // To the host's commands, this is the nginx whose configuration is the default one.
    const nginx = join(dir, 'bin/nginx');
    const script = `#!/bin/sh\nexec ${program('nginx')} -p ${dir} -c nginx.conf -e ${dir}/logs/error.log "$@"\n`;
    writeFileSync(nginx, script, { mode: 0o755 });
    const server = spawn(nginx, ['-g', 'daemon off;'], { stdio: 'ignore' });
    cleanUp.push(() => server.kill() && once(server, 'exit'));
    await vi.waitUntil(() => existsSync(join(dir, 'nginx.pid')), { timeout: 20_000 });

    sshd = await startSshd({ env: { PATH: `${dir}/bin:/usr/bin:/bin` } });
    cleanUp.push(sshd.stop);
    reacher = await startReacher({ env: { REACHER_APPROVAL_WAIT_SECONDS: '0' } });
    cleanUp.push(reacher.stop);
    owner = await reacher.member(OWNER);
    visitor = createVisitor(reacher.url);
    await visitor.join(reacher.ownerLink);
    await sshd.register(reacher, 'web', [owner]);
    await reacher.api('POST', '/connections', { name: 'shop', origin: site, private: true });
    await reacher.api('PUT', '/credentials/shop', { shared: true, secret: 'the-stored-secret' });
    for (const target of ['--host web', '--connection shop']) {
      await reacher.cli(`rule add allow --everyone ${target} --reads`);
      await reacher.cli(`rule add ask --everyone ${target}`);
    }
  });
  afterAll(async () => {
    for (const step of cleanUp.reverse()) await step();
  });

  test('a broken configuration is found, mended and checked, with approvals for the change and the reload alone', async () => {
    const approved = [];
    async function run(command) {
      const call = () => owner.call('ssh_exec', { hostname: 'web', cwd: dir, command });
      let result = await call();
      if (result.code === 'approval_required') {
        approved.push(command);
        await visitor.approve(result);
        result = await call();
      }
      expect(result, command).toMatchObject({ exitCode: 0 });
      return result.stdout + result.stderr;
    }
    const status = async () => (await owner.call('fetch_external', { url: `${site}/cart` })).status;

    expect(await status()).toBe(502);
    await run('uptime; df -h . && free -m');
    expect(await run('ps auxww | grep "[n]ginx: master"')).toContain(dir);
    expect(await run("awk '$9 >= 500 {print $9, $7}' logs/access.log | sort | uniq -c")).toContain('1 502 /cart');
    const [, dead] = /refused.*upstream: "http:\/\/([\d.:]+)/.exec(await run('tail -n 20 logs/*.log'));
    expect(await run(`nginx -T 2>/dev/null | grep -n proxy_pass`)).toContain(dead);
    const [file] = (await run(`grep -rl --include='*.conf' ${dead} .`)).split('\n');
    await run(`sed -n '1,10p' ${file}`);

    const mend = `sed -i 's|http://${dead}|${app.origin}|' ${file}`;
    await run(mend);
    expect(await run('nginx -t')).toContain('test is successful');
    await run('nginx -s reload');

    await vi.waitUntil(async () => (await status()) === 200, { timeout: 20_000, interval: 200 });
    await vi.waitFor(async () => expect(await run('cat logs/access.log')).toMatch(/\/cart HTTP\S+ 200/), 20_000);
    expect(approved).toEqual([mend, 'nginx -s reload']);
  });

  test('a private key that a read comes across is hidden', async () => {
    const key = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' });
    writeFileSync(join(dir, 'logs/stray'), `before\n${key}after\n`);
    const { stdout } = await owner.call('ssh_exec', { hostname: 'web', cwd: dir, command: "grep -rn '' logs" });
    expect(stdout).toMatch(/logs\/stray:3:\[REDACTED\]\n.*logs\/stray:7:after/s);
    for (const line of key.split('\n').slice(1, -2)) expect(stdout).not.toContain(line);
  });

  test('a request that writes asks, and the rules survive the team file', async () => {
    const posted = await owner.call('fetch_external', { url: `${site}/cart`, method: 'POST' });
    expect(posted.code).toBe('approval_required');
    const { yaml } = await reacher.api('GET', '/export');
    expect(yaml.match(/reads: true/g)).toHaveLength(2);
    const { differences } = await reacher.api('POST', '/apply', { yaml, prune: true, dryRun: true });
    expect(differences.filter(({ kind }) => kind === 'rule')).toEqual([]);
  });

  test('DRY_RUN runs a read and holds back a write', async () => {
    const dry = await startReacher({ env: { DRY_RUN: 'true' } });
    cleanUp.push(dry.stop);
    const member = await dry.member(OWNER);
    await sshd.register(dry, 'web', [member]);
    await dry.rule('allow', { everyone: true, host: 'web' });
    const run = (command) => member.call('ssh_exec', { hostname: 'web', cwd: dir, command });
    expect(await run('ls conf.d')).toMatchObject({ stdout: 'shop.conf\n' });
    expect(await run('sort -o sorted nginx.conf')).toMatchObject({ dry_run: true });
    expect(existsSync(join(dir, 'sorted'))).toBe(false);
  });
});
