import type { OptionSyntax } from './options.js';

/** A program that runs the command in its arguments. Each list holds option names, separated by spaces. */
export interface Wrapper extends OptionSyntax {
  /** Options whose value is a script for a shell. */
  script?: string;
  /** Options whose value is the directory to run in. */
  chdir?: string;
  /** Options with which nothing is run. */
  inert?: string;
  /** Options with which it starts a shell when given no command; `true` if it always does. */
  shell?: string | true;
  /** Options with which it starts in a directory of its own choosing; `true` if it may always do so. */
  moves?: string | true;
  /** Whether it joins the command's words and hands them to a shell. */
  joins?: boolean;
}

const SWITCH_USER: Wrapper = {
  short: 'cgGsuw',
  long: 'command session-command group supp-group shell user whitelist-environment',
  script: 'c --command --session-command',
  moves: true,
  shell: true,
};

export const WRAPPERS: ReadonlyMap<string, Wrapper> = new Map(
  Object.entries<Wrapper>({
    sudo: {
      short: 'aCcDghpRrTtUu',
      long: 'auth-type close-from login-class chdir group host prompt chroot role command-timeout type other-user user',
      flags: 'login',
      chdir: 'D --chdir',
      inert: 'l --list e --edit',
      shell: 'i s --login --shell',
      moves: 'i R --login --chroot',
    },
    doas: { short: 'aCu', shell: 's' },
    run0: { short: 'Dgu', long: 'chdir group machine nice property setenv slice unit user', moves: true, shell: true },
    gosu: { operands: 1 },
    'su-exec': { operands: 1 },
    sshpass: { short: 'dfPp' },
    fakeroot: { short: 'bils', shell: true },
    caffeinate: { short: 'tw' },
    numactl: { short: 'CimNp', long: 'cpunodebind interleave membind physcpubind preferred' },
    'systemd-cat': { short: 'pt', long: 'identifier priority stderr-priority' },
    'systemd-inhibit': { long: 'mode what who why' },
    pkexec: { long: 'user', moves: true, shell: true },
    su: { ...SWITCH_USER, operands: 1 },
    runuser: SWITCH_USER,
    sg: { short: 'c', script: 'c', operands: 1, joins: true, shell: true },
    setpriv: { long: 'reuid regid ruid rgid euid egid groups inh-caps ambient-caps bounding-set securebits pdeathsig' },
    env: { short: 'aCPSu', long: 'argv0 chdir split-string unset', chdir: 'C --chdir' },
    command: { inert: 'v V' },
    builtin: {},
    noglob: {},
    exec: { short: 'a' },
    eval: { joins: true },
    busybox: {},
    toybox: {},
    nohup: {},
    setsid: {},
    unbuffer: {},
    chronic: {},
    time: { short: 'fo', long: 'format output' },
    timeout: { short: 'ks', long: 'kill-after signal', operands: 1 },
    nice: { short: 'n', long: 'adjustment' },
    ionice: { short: 'cn', long: 'class classdata', inert: 'p P u --pid' },
    chrt: { short: 'DPT', long: 'sched-deadline sched-period sched-runtime', operands: 1, inert: 'p --pid' },
    taskset: { operands: 1, inert: 'p --pid' },
    prlimit: { short: 'op', long: 'output pid' },
    stdbuf: { short: 'eio', long: 'error input output' },
    flock: { short: 'cEw', long: 'command conflict-exit-code timeout wait', operands: 1, script: 'c --command' },
    chroot: { long: 'groups userspec', operands: 1, moves: true, shell: true },
    nsenter: { short: 'GStW', attached: 'CimnprTUuw', long: 'setgid setuid target', moves: true, shell: true },
    unshare: {
      short: 'GRSw',
      long: 'map-group map-user propagation root setgid setgroups setuid wd',
      moves: true,
      shell: true,
    },
    strace: { short: 'abEeIOoPpSsUuX', long: 'attach env output signal string-limit trace user' },
    ltrace: { short: 'aADeFlnopsuwx', long: 'library output' },
    'systemd-run': {
      short: 'EHMpu',
      long: `description gid host machine nice on-active on-boot on-calendar on-startup on-unit-active on-unit-inactive
        property service-type setenv slice timer-property uid unit working-directory`.replace(/\s+/g, ' '),
      chdir: '--working-directory',
      moves: true,
      shell: 'S --shell',
    },
    script: { short: 'BcEIOoTm', long: 'command', operands: 1, script: 'c --command', shell: true },
    watch: { short: 'nq', attached: 'd', long: 'interval equexit', joins: true },
    ssh: { short: 'BbcDEeFIiJLlmOoPpQRSWw', operands: 1, joins: true, moves: true, shell: true, inert: 'G N O Q V' },
    at: { short: 'fqt', operands: Number.POSITIVE_INFINITY, shell: true, inert: 'c d l r' },
    batch: { shell: true },
    xargs: {
      short: 'adEIJLnPs',
      attached: 'eil',
      long: 'arg-file delimiter max-args max-chars max-procs process-slot-var',
    },
  }),
);
