import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The programs that tests run for real, with their Debian packages and the services that those would enable. */
const PROGRAMS = {
  postgres: { binaries: ['initdb'], packages: ['postgresql'], service: 'postgresql', suites: 'those on Postgres' },
  sshd: { binaries: ['sshd'], packages: ['openssh-server', 'openssh-client'], service: 'ssh', suites: 'ssh' },
  // libnss-wrapper gives one sshd accounts of its own, each with one of these shells.
  shells: { binaries: ['tcsh'], packages: ['tcsh', 'zsh', 'fish', 'libnss-wrapper'], suites: 'login shells' },
  chromium: {
    binaries: ['chromium', 'chromium-browser', 'google-chrome'],
    packages: ['chromium', 'fonts-liberation'],
    suites: 'browser, and pages in a browser',
  },
  nginx: { binaries: ['nginx'], packages: ['nginx-light'], service: 'nginx', suites: 'replicas' },
  pgbouncer: { binaries: ['pgbouncer'], packages: ['pgbouncer'], service: 'pgbouncer', suites: 'pooler' },
};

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
  return PROGRAMS[name].binaries.flatMap((binary) => folders.map((folder) => join(folder, binary))).find(existsSync);
}

export function ensurePrograms() {
  const missing = () => Object.keys(PROGRAMS).filter((name) => !program(name));
  const packagesOf = (names) => names.flatMap((name) => PROGRAMS[name].packages);
  const wanted = missing();
  if (wanted.length > 0 && process.getuid?.() === 0 && existsSync('/usr/bin/apt-get')) {
    console.log(`Installing for the tests, with their services left off: ${packagesOf(wanted).join(' ')}`);
    install(
      packagesOf(wanted),
      wanted.flatMap((name) => PROGRAMS[name].service ?? []),
    );
  }
  if (missing().length === 0) return;
  const message = [
    `Missing: ${missing().join(', ')}. On Debian: sudo apt-get install ${packagesOf(missing()).join(' ')}`,
    `Skipped suites: ${missing()
      .map((name) => PROGRAMS[name].suites)
      .join('; ')}`,
  ].join('\n');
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
