import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';

/** The programs that tests run for real, with their Debian packages and the services that those would enable. */
const PROGRAMS = {
  postgres: { binaries: ['initdb'], packages: ['postgresql'], service: 'postgresql', suites: 'those on Postgres' },
  sshd: { binaries: ['sshd'], packages: ['openssh-server', 'openssh-client'], service: 'ssh', suites: 'ssh' },
  dropbear: { binaries: ['dropbear'], packages: ['dropbear-bin'], suites: 'jobs on Dropbear' },
  // It gives one sshd accounts of its own, each with one of the shells below.
  'libnss-wrapper': {
    binaries: ['x86_64', 'aarch64'].map((arch) => `/usr/lib/${arch}-linux-gnu/libnss_wrapper.so`),
    packages: ['libnss-wrapper'],
    suites: 'login shells',
  },
  ...Object.fromEntries(
    ['tcsh', 'zsh', 'fish'].map((shell) => [
      shell,
      { binaries: [shell], packages: [shell], suites: `logins with ${shell}` },
    ]),
  ),
  chromium: {
    binaries: ['chromium', 'chromium-browser', 'google-chrome'],
    packages: ['chromium', 'fonts-liberation'],
    suites: 'browser, and pages in a browser',
  },
  ip: { binaries: ['ip'], packages: ['iproute2'], suites: 'hosts in network namespaces' },
  nginx: { binaries: ['nginx'], packages: ['nginx-light'], service: 'nginx', suites: 'replicas' },
  tinyproxy: { binaries: ['tinyproxy'], packages: ['tinyproxy-bin'], suites: 'proxy' },
  pgbouncer: { binaries: ['pgbouncer'], packages: ['pgbouncer'], service: 'pgbouncer', suites: 'pooler' },
};

export const isRoot = process.getuid?.() === 0;

const POSTGRES_ROOT = '/usr/lib/postgresql';
const NO_START_POLICY = '/usr/sbin/policy-rc.d';

/** The path of a program, or undefined. Suites use it with `describe.skipIf`. */
export function program(name) {
  const versions = existsSync(POSTGRES_ROOT) ? readdirSync(POSTGRES_ROOT).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [
    ...versions.map((it) => join(POSTGRES_ROOT, it, 'bin')),
    ...process.env.PATH.split(delimiter),
    '/usr/sbin',
  ];
  return PROGRAMS[name].binaries.flatMap((binary) => folders.map((folder) => resolve(folder, binary))).find(existsSync);
}

export function ensurePrograms() {
  const missing = () => Object.keys(PROGRAMS).filter((name) => !program(name));
  const packagesOf = (names) => names.flatMap((name) => PROGRAMS[name].packages);
  const wanted = missing();
  if (wanted.length > 0 && isRoot && existsSync('/usr/bin/apt-get')) {
    console.log(`Installing for the tests, with their services left off: ${packagesOf(wanted).join(' ')}`);
    install(
      packagesOf(wanted),
      wanted.flatMap((name) => PROGRAMS[name].service ?? []),
    );
  }
  const message = [
    ...missing().map(
      (name) =>
        `Missing: ${name}. Skipped: ${PROGRAMS[name].suites}. On Debian: sudo apt-get install ${packagesOf([name]).join(' ')}`,
    ),
    ...(isRoot ? [] : ['Missing: root, which sshd needs to change accounts. Skipped: login shells.']),
  ].join('\n');
  if (!message) return;
  if (/^(true|1)$/i.test(process.env.CI ?? '')) throw new Error(message);
  console.warn(message);
}

function install(packages, services) {
  const options = { env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' }, maxBuffer: 2 ** 26 };
  const ownPolicy = !existsSync(NO_START_POLICY);
  if (ownPolicy) writeFileSync(NO_START_POLICY, '#!/bin/sh\nexit 101\n', { mode: 0o755 });
  try {
    spawnSync('apt-get', ['update', '-qq'], options);
    execFileSync('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...packages], options);
  } catch (error) {
    console.warn(error.message);
  } finally {
    if (ownPolicy) rmSync(NO_START_POLICY);
    for (const service of services) {
      spawnSync('update-rc.d', [service, 'disable']);
      spawnSync('systemctl', ['disable', service]);
      spawnSync('systemctl', ['disable', `${service}.socket`]);
    }
  }
}
