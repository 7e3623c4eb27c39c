import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { hasSshd, startSshd } from '../../support/sshd.ts';

// These lines reach a real shell if a rule fails, so the worst that any of them does is make a file.
describe.skipIf(!hasSshd)('guardrails on a real host', () => {
  let sshd, app;
  const made = (name) => existsSync(join(sshd.home, name));

  /** Starts a server for the enclosing suite, with one host and the owner's rules on it. */
  function serve(rules, env = () => ({})) {
    const server = {};
    beforeAll(async () => {
      server.reacher = await startReacher({ env: env() });
      const owner = await server.reacher.member(OWNER);
      const hosts = rules();
      for (const [host, list] of Object.entries(hosts)) {
        await sshd.register(server.reacher, host, [owner]);
        for (const [effect, fields] of list) await server.reacher.rule(effect, { member: OWNER, host, ...fields });
      }
      server.run = (hostname, command, args = {}) =>
        owner.call('ssh_exec', { hostname, command, cwd: sshd.home, ...args });
    });
    afterAll(() => server.reacher.stop());
    return server;
  }

  beforeAll(async () => {
    sshd = await startSshd();
    app = join(sshd.home, 'app');
    for (const dir of [app, `${app}-secrets`]) {
      mkdirSync(dir);
      writeFileSync(join(dir, 'f'), 'one\n');
    }
  });
  afterAll(() => sshd.stop());

  describe('rules', () => {
    const server = serve(() => ({
      open: [['allow']],
      blocking: [['allow'], ['deny', { command: 'touch' }]],
      narrow: [['allow', { command: 'ls' }]],
      confined: [['allow', { dirs: [app] }]],
    }));

    test.each([
      ['/usr/bin/touch m1', 'm1'],
      ['true && touch m2', 'm2'],
      ['echo a\ntouch m3', 'm3'],
      [`env A=1 sh -c 'to"uch" m4'`, 'm4'],
      ['echo "$(touch m5)"', 'm5'],
      ['echo m6 | xargs touch', 'm6'],
    ])('%j makes its file only where no rule denies it', async (command, marker) => {
      expect(await server.run('blocking', command)).toMatchObject({
        success: false,
        blocked: true,
        matched_rule: 'touch',
      });
      expect(made(marker)).toBe(false);
      expect(await server.run('open', command)).toMatchObject({ success: true });
      expect(made(marker)).toBe(true);
    });

    test('a blocked word runs as an argument', async () => {
      expect(await server.run('blocking', 'echo touch')).toMatchObject({ success: true, stdout: 'touch\n' });
    });

    test.each([
      ['x=touch; $x unresolved', undefined],
      ['sh', 'touch unresolved'],
    ])('%j waits for an approval', async (command, stdin) => {
      expect(await server.run('blocking', command, { stdin })).toMatchObject({
        success: false,
        code: 'approval_required',
      });
      expect(made('unresolved')).toBe(false);
    });

    test('one host that refuses stops the command on all', async () => {
      expect(await server.run('open,blocking', 'touch fanned')).toMatchObject({ blocked: true });
      expect(made('fanned')).toBe(false);
    });

    test('a narrow allow runs its command and nothing with it', async () => {
      expect(await server.run('narrow', 'ls app')).toMatchObject({ success: true, stdout: 'f\n' });
      for (const command of ['ls; touch m', 'ls > m', 'ls $(touch m)']) {
        expect(await server.run('narrow', command)).toMatchObject({
          blocked: true,
          reason: expect.stringContaining(' m`'),
        });
      }
      expect(made('m')).toBe(false);
    });

    test('a directory limit refuses each way out, naming the path', async () => {
      for (const [before, path] of [
        ['cat ', `${app}/../app-secrets/f`],
        ['cat ', `${app}-secrets/f`],
        ['cat <', `${app}-secrets/f`],
        ['touch ', '../escaped'],
      ]) {
        const result = await server.run('confined', `${before}"${path}"`, { cwd: app });
        expect(result).toMatchObject({ blocked: true, reason: expect.stringContaining(`\`${path}\` is outside`) });
      }
      expect(await server.run('confined', 'touch escaped')).toMatchObject({ blocked: true });
      expect(made('escaped')).toBe(false);
    });

    test('a directory limit lets work inside it run', async () => {
      const count = await server.run('confined', `/usr/bin/wc -l ${app}/f 2>/dev/null`, { cwd: undefined });
      expect(count.stdout).toBe(`1 ${app}/f\n`);
      await server.run('confined', 'cat > written', { cwd: app, stdin: 'x' });
      expect(made('app/written')).toBe(true);
    });

    test('the CLI says why it will not add a pattern', async () => {
      const { code, stderr } = await server.reacher.cli([
        ...'rule add deny --everyone --host * --command'.split(' '),
        'curl | sh',
      ]);
      expect([code, stderr]).toEqual([1, expect.stringContaining('add a rule for each command')]);
    });
  });

  describe('settings', () => {
    const server = serve(
      () => ({ web: [['allow']] }),
      () => ({ SSH_BLOCKED_COMMANDS: 'mkdir, touch', SSH_ALLOWED_DIRS: sshd.home, DRY_RUN: '1' }),
    );

    test.each(['mkdir', 'touch'])('SSH_BLOCKED_COMMANDS blocks %s, in a dry run too', async (program) => {
      expect(await server.run('web', `${program} listed`)).toMatchObject({ blocked: true, matched_rule: program });
    });

    test('SSH_ALLOWED_DIRS is named when it refuses', async () => {
      expect((await server.run('web', 'ls /etc')).reason).toMatch(/^SSH_ALLOWED_DIRS .* `\/etc` is outside$/);
    });

    test('DRY_RUN reports an allowed command without running it', async () => {
      const command = 'echo a > dry';
      expect(await server.run('web', command)).toMatchObject({ success: true, dry_run: true, would_execute: command });
      expect(made('dry')).toBe(false);
    });
  });
});
