import { decideSsh } from '../../server/policy/host.ts';

export const rule = (effect, target = {}, fields = {}) => ({
  id: JSON.stringify([effect, target, fields]),
  effect,
  audience: { kind: 'everyone' },
  target: { kind: 'host', host: '*', ...target },
  adminApproval: false,
  ...fields,
});

export const each = (effect, ...commands) => commands.map((command) => rule(effect, { command }));
export const blocking = (...commands) => [rule('allow'), ...each('deny', ...commands)];

export const actionOf = (command, fields = {}) => ({
  kind: 'ssh',
  host: 'web-1',
  aliases: [],
  tags: [],
  via: 'registered',
  os: 'posix',
  login: 'deploy',
  isDefaultLogin: true,
  shell: 'cmd',
  hasStdin: false,
  allowedDirs: [],
  command,
  ...fields,
});

/** Only ever the pure decision: no line in these suites reaches a shell. */
export const judge = (rules, command, action = {}) => decideSsh(actionOf(command, action), rules);

/** The verdict, with `admin` for an ask that only an admin can approve. */
export function verdict(...args) {
  const decision = judge(...args);
  return decision.adminApproval ? 'admin' : decision.verdict;
}

/** The lines of a table, where ⏎ stands for a line break and ´ for a backtick. */
export const lines = ({ raw }) =>
  raw[0]
    .trim()
    .split('\n')
    .map((line) => line.trim().replaceAll('⏎', '\n').replaceAll('´', '`').replaceAll('$\\{', '${'));
