import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { readAnsible } from '../../server/team/machines/import/ansible.ts';
import { importHosts } from '../../server/team/machines/import/import.ts';
import { planHosts } from '../../server/team/machines/import/plan.ts';
import { readSshConfig } from '../../server/team/machines/import/ssh-config.ts';
import { scratchDir } from '../support/loopback.ts';
import { program } from '../support/programs.ts';
import { startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

/** One line for each host, and one for each omission. */
function lines(read, text, related = {}) {
  const { planned, omissions } = planHosts(read(text, new Map(Object.entries(related))));
  const hosts = planned.map(({ host: { name, login, address, port, via, tags = [], os } }) =>
    [name, `${login ? `${login}@` : ''}${address}${port ? `:${port}` : ''}`, via && `via ${via}`, tags.join(), os]
      .filter(Boolean)
      .join(' '),
  );
  return [...hosts, ...omissions.map(({ what, why }) => `! ${what}: ${why}`)];
}

function folderWith(files) {
  const dir = scratchDir();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
  return dir;
}

const SSH_CONFIG = `# Production
Host gate
    HostName gate.example.com
    Port=2222
Host web-1 web-2   # both
    hostname %h.internal
Host "db" db.internal
    HostName db.internal
    User postgres
Match host *.internal !originalhost web-2
    Port 2200
Host web-? db* !gate
    ProxyJump gate
Host *
    USER deploy
`;

describe('an ssh config', () => {
  const expected = [
    'gate deploy@gate.example.com:2222',
    'web-1 deploy@web-1.internal:2200 via gate',
    'web-2 deploy@web-2.internal via gate',
    'db postgres@db.internal:2200 via gate',
    '! db.internal: it is another name of db',
  ];

  test.each(['\n', '\r\n', '\r'])('is read with the line end %j', (end) => {
    expect(lines(readSshConfig, SSH_CONFIG.replaceAll('\n', end))).toEqual(expected);
  });

  test.runIf(program('sshd'))('gives what ssh -G gives', () => {
    const path = join(folderWith({ config: SSH_CONFIG }), 'config');
    for (const { name, address, port = '22', login, jump } of readSshConfig(SSH_CONFIG, new Map()).hosts) {
      const said = execFileSync('ssh', ['-G', '-F', path, name], { encoding: 'utf8', stdio: 'pipe' });
      const its = ['hostname', 'port', 'user', 'proxyjump'].map(
        (key) => new RegExp(`^${key} (.*)`, 'm').exec(said)?.[1],
      );
      expect([address, port, login, jump]).toEqual(its);
    }
  });

  test.each([
    ['Host a\n ProxyJump me@b.example:2022', ['b.example-me-2022 me@b.example:2022', 'a a via b.example-me-2022']],
    [
      'Host a\n ProxyJump me@b.example:2022\nHost gate\n HostName b.example\n User me\n Port 2022',
      ['gate me@b.example:2022', 'a a via gate'],
    ],
    ['Host a\n ProxyJump b,c\nHost b c', ['b b', 'c-via-b c via b', 'a a via c-via-b', 'c c']],
    ['Host a\n ProxyJump b,c\nHost c\n ProxyJump b', ['b b', 'c c via b', 'a a via c']],
    ['Host a b\nHost *\n ProxyJump b', ['b b', 'a a via b']],
    ['Host a\n ProxyJump none\nHost *\n ProxyJump b', ['a a']],
    ['Host a\n ProxyCommand ssh -q -W "%h:%p" b', ['b b', 'a a via b']],
    ['Host a\n ProxyCommand ssh b nc %h %p', ['b b', 'a a via b']],
    ['Host a\n ProxyJump b,c,d,e', [/^! a: .*3 hops/]],
    ['Host a\n ProxyJump b\nHost b\n ProxyJump a', [/^! a: .*loop/, /^! b: .*loop/]],
    ['Host a\n ProxyJump b\nHost b\n ProxyCommand tunnel %h', [/^! a: its bastion b/, /^! b: its ProxyCommand/]],
    [
      'Host a\n Port many\nHost forge\n User git\n IdentityFile key',
      [/^! a: port/, /^! forge: .*git/, /^! identityfile/],
    ],
    ['Include other\nHost a', ['a a', /^! Include other: only the CLI/]],
  ])('%j', (text, wanted) => {
    expect(lines(readSshConfig, text)).toEqual(
      wanted.map((it) => (it instanceof RegExp ? expect.stringMatching(it) : it)),
    );
  });

  test('an included file is under the Host line around it, and ends its own blocks', () => {
    const related = { more: [{ name: 'more', text: 'User inner\nHost b\n Port 1' }] };
    expect(lines(readSshConfig, 'Host a\n Include more\n Port 2\nHost c', related)).toEqual([
      'a inner@a:2',
      'b b',
      'c c',
    ]);
  });

  test('runs nothing', () => {
    const mark = join(scratchDir(), 'ran');
    const text = `Host a\nMatch exec "touch ${mark}"\n User other`;
    expect(lines(readSshConfig, text)).toEqual(['a a', expect.stringMatching(/^! Match exec \(line 2\)/)]);
    expect(existsSync(mark)).toBe(false);
  });
});

const INI = `; The fleet
gate ansible_host=192.0.2.1
[Web]
web[08:10:2].example.com:2222
[db]
db-[a:b] ansible_host="{{ inventory_hostname }}.{{ zone }}" ansible_password='a b'  # both
win ansible_connection=winrm
[prod:children]
Web
db
[prod:vars]
ansible_user = deploy
ansible_ssh_common_args='-o ProxyCommand="ssh -W %h:%p -q 192.0.2.1"'
[db:vars]
ansible_user=postgres
[all:vars]
zone=internal
ansible_user=root
`;
const YAML = `all:
  vars: {zone: internal, ansible_user: root}
  hosts:
    gate: {ansible_host: 192.0.2.1}
  children:
    prod:
      vars:
        ansible_user: deploy
        ansible_ssh_common_args: -J gate
      children:
        Web:
          hosts:
            web[08:10:2].example.com:
              ansible_port: 2222
        db:
          vars: {ansible_user: postgres}
          hosts:
            db-[a:b]:
              ansible_host: "{{ inventory_hostname }}.{{ zone }}"
              ansible_password: !vault |
                $ANSIBLE_VAULT;1.1;AES256
            win: {ansible_connection: winrm}
`;

describe('an Ansible inventory', () => {
  test.each([INI, INI.replaceAll('\n', '\r\n'), YAML, `---\n${YAML}`.replaceAll('\n', '\r\n')])(
    'is read (%#)',
    (text) => {
      expect(lines(readAnsible, text)).toEqual([
        'gate root@192.0.2.1',
        'web08.example.com deploy@web08.example.com:2222 via gate web,prod',
        'web10.example.com deploy@web10.example.com:2222 via gate web,prod',
        'db-a postgres@db-a.internal via gate db,prod',
        'db-b postgres@db-b.internal via gate db,prod',
        '! win: Ansible reaches it by winrm, not SSH',
        expect.stringMatching(/^! ansible_password: /),
      ]);
    },
  );

  test.each([
    [
      '{"_meta": {"hostvars": {"a": {"ansible_port": 23}}}, "all": {"children": ["g"]}, "g": {"hosts": ["a"]}}',
      'a a:23 g',
    ],
    ['a Ansible_User=b', 'a b@a'],
    ['a ansible_shell_type=powershell', 'a a windows'],
    ['[b]\nh\n[a]\nh\n[b:vars]\nansible_user=b\n[a:vars]\nansible_user=a', 'h b@h a,b'],
    ['[b]\nh\n[a]\nh\n[b:vars]\nansible_user=b\n[a:vars]\nansible_user=a\nansible_group_priority=2', 'h a@h a,b'],
    [
      "a ansible_host=\"{{ lookup('pipe', 'id') }}\"",
      '! a: its ansible_host is encrypted, or a template that only Ansible can fill in',
    ],
  ])('%j', (text, wanted) => expect(lines(readAnsible, text)).toEqual([wanted]));

  test.each([
    ['[a:children]\nb\n[b:children]\na', /its own child/],
    ['h[1:999999999]', /more than 2000 hosts/],
    ['h[1:99][1:99]', /more than 2000 hosts/],
    ['[web servers]\na', /^line 1: /],
    ['[a]\nh hunter2', /^line 2: (?!.*hunter2)/],
    ['plugin: aws_ec2', /dynamic inventory/],
    ['web:\n  host:\n    a:', /^line 2: /],
  ])('%j is refused', (text, message) => expect(() => lines(readAnsible, text)).toThrow(message));

  test('a range cannot multiply a long name or many variables', () => {
    expect(() => lines(readAnsible, `h${'[1:1]'.repeat(20_000)}`)).toThrow(/more than 300 characters/);
    const variables = Array.from({ length: 600 }, (_, index) => `v${index}=1`).join(' ');
    expect(() => lines(readAnsible, `h[1:2000] ${variables}`)).toThrow(/variables in all/);
  });
});

describe('the product', () => {
  let reacher, visitor;
  const hosts = async () => Object.fromEntries((await reacher.api('GET', '/hosts')).map((host) => [host.name, host]));
  beforeAll(async () => {
    reacher = await startReacher();
    visitor = createVisitor(reacher.url);
    await visitor.join(reacher.ownerLink);
  });
  afterAll(() => reacher.stop());

  test("a dry run changes nothing, an import follows Include, and a repeat keeps an admin's edit", async () => {
    const dir = folderWith({ config: 'Include conf.d/*.conf missing\n', 'conf.d/a.conf': `\ufeff${SSH_CONFIG}` });
    const run = (...flags) => reacher.cli(['host', 'import', '--ssh-config', join(dir, 'config'), ...flags]);
    const dry = await run('--dry-run');
    expect(dry.stdout).toMatch(/^\+ host web-1\n[^+]* via: gate$.*^! not imported: Include missing: no file/ms);
    expect(await hosts()).toEqual({});
    expect(await run()).toMatchObject({ stdout: dry.stdout, stderr: 'Made 4 changes.\n' });
    await reacher.cli('host edit web-2 --port 2 --tag kept');
    expect((await run()).stderr).toBe('No changes.\n');
    expect((await reacher.api('GET', '/audit')).filter(({ action }) => action === 'host.add')).toHaveLength(4);
  });

  test('a jump to a registered host leaves it as it is, and a way too long undoes the whole import', async () => {
    const send = (text) => reacher.api('POST', '/host-imports', { format: 'ssh-config', text });
    await send('Host deep\n ProxyJump db');
    const before = await hosts();
    expect([before.db.address, before.deep.via]).toEqual(['db.internal', 'db']);
    await expect(send('Host fine\nHost far\n ProxyJump near\nHost near\n ProxyJump deep')).rejects.toThrow('3 hops');
    expect(await hosts()).toEqual(before);
  });

  test('group_vars and host_vars are read, and a fault names its file', async () => {
    const files = { hosts: '[lab]\nl[1:2]\n[lab:vars]\nansible_user=a', 'group_vars/lab/main.yml': 'ansible_user: b' };
    const run = (more) =>
      reacher.cli(['host', 'import', '--ansible', join(folderWith({ ...files, ...more }), 'hosts')]);
    await run({ 'host_vars/l2.yaml': 'ansible_user: c' });
    expect(await hosts()).toMatchObject({ l1: { login: 'b', tags: ['lab'] }, l2: { login: 'c' } });
    expect((await run({ 'host_vars/l1': 'a: [' })).stderr).toMatch(/^\S+host_vars\/l1, line 1: /);
  });

  test('the console previews a pasted file, and then imports it', async () => {
    const text = '[local]\r\nshut-[1:2] ansible_host=127.0.0.1 ansible_port=9 ansible_user=a\r\n<b> ansible_port=1';
    const preview = await visitor.submit(await visitor.go('/hosts/_import'), { format: 'ansible', text });
    expect(preview.html).toMatch(/shut-2.*Not imported.*&lt;b&gt;/s);
    expect(await hosts()).not.toHaveProperty('shut-1');
    await visitor.submit(preview, { format: 'ansible', text, confirmed: 'true' });
    expect(await hosts()).toHaveProperty('shut-1');
  });

  test.each(['tag:Local', 'shut-*', 'shut-1, shut-2'])(
    'host test %s gives progress and one table',
    async (selection) => {
      const { code, stdout, stderr } = await reacher.cli(['host', 'test', selection]);
      expect(code).toBe(1);
      expect(stdout).toMatch(/^NAME +RESULT.*\nshut-1 +failed .*refused.*\nshut-2 +failed .*\n$/);
      expect(stderr).toMatch(/\[2\/2\] shut-\d: failed\n2 of 2 failed/);
      expect((await visitor.submit(await visitor.go('/hosts/_test'), { hosts: selection })).html).toContain(
        '0 of 2 work',
      );
    },
  );

  test('a tag that no host has is an error', async () => {
    expect(await reacher.cli('host test tag:none')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('tag:none'),
    });
  });
});

test('a file over 1 MiB is refused', () => {
  const input = { format: 'ssh-config', text: '#'.repeat(2 ** 20 + 1) };
  expect(importHosts.input.safeParse(input).error.message).toContain('larger than 1 MiB');
});
