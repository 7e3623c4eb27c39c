import type { Access } from './access.js';
import type { Host, HostIdentity } from './host.js';
import type { SentFile } from './ports/files.js';
import type { Effect, Rule } from './rule.js';

/** One thing that a call wants to do, resolved far enough for the rules to judge it. Plain JSON. */
export type Action = HttpAction | SshAction | SiteAction | NoteAction;

interface Common {
  /** Whether it may change something, which DRY_RUN forbids. */
  writes: boolean;
  /** The kept files that it sends. */
  files?: SentFile[];
  change?: FileChange;
}

/** What a write does to a file. It is part of the action, so an approval holds for this change alone. */
export interface FileChange {
  /** Scrubbed. Absent for a kept file that is large or not text. */
  diff?: string;
  /** The revision that it replaces, or `nothing` for a new file. Absent if it replaces whatever is there. */
  against?: string;
  /** With every link followed. */
  realPath?: string;
  /** The file may not be read until the call is approved, so the diff is made from the arguments alone. */
  isAsGiven?: boolean;
  /** The diff leaves out the old content, all of which goes. */
  replacesAll?: boolean;
}

export interface HttpAction extends Common {
  kind: 'http';
  /** Null when no connection covers the URL. */
  connection: string | null;
  via: 'fetch' | 'github';
  method: string;
  /** Methods that an override header or parameter asks the upstream to use instead. */
  overrides: string[];
  url: string;
  hostname: string;
  path: string;
  /** The hosts that it goes through, so that an approval does not survive a change of route. */
  endpoint?: string;
  /** The preset that says how this API behaves. */
  service?: string;
  /** Of a write: what makes it one, as a clause, where that is more than its method. */
  why?: string;
  /** Of a write that the body or query names, such as an AWS action. Its method and path then say nothing of what it does. */
  operation?: string;
}

export interface SshAction extends Common, HostIdentity {
  kind: 'ssh';
  /** `address:port` and the bastions before it, so that an approval does not survive a change of either. */
  endpoint: string;
  os: Host['os'];
  login: string;
  /** Whether `login` is the one the host gets when a call names none. */
  isDefaultLogin: boolean;
  shell: 'cmd' | 'powershell';
  command: string;
  cwd?: string;
  hasStdin: boolean;
  tty?: boolean;
  /** SSH_ALLOWED_DIRS; empty for no limit. */
  allowedDirs: string[];
}

export interface SiteAction extends Common {
  kind: 'site';
  origin: string;
  /** What the browser is to do there, such as `open https://example.com/a`. Never typed text. */
  summary: string;
}

/** On the notes in Reacher's own store. Gists are reached by requests. */
export interface NoteAction extends Common {
  kind: 'note';
  scope: string;
  /** Absent unless it is on one note that exists. */
  id?: string;
  summary: string;
  /** Whether the team's switch makes this write ask. */
  asks: boolean;
}

export interface Decision {
  verdict: Effect;
  reason: string;
  /** Absent when no rule matched. */
  rule?: Rule;
  /** On an ask: only an admin other than the caller may approve. */
  adminApproval?: boolean;
}

/** How the rules would judge a tool's call, which is not made. */
export type Explain = (
  access: Access,
  tool: string,
  input: Record<string, unknown>,
) => Promise<Decision & { hint?: string }>;

export function diffIn(actions: readonly Action[]): string | undefined {
  return actions.find(({ change }) => change)?.change?.diff;
}

/** What would run. */
export function whatOf(action: Action): string {
  if (action.kind === 'http') return `${action.method} ${action.url}`;
  return action.kind === 'ssh' ? action.command : action.summary;
}

/** Where it would run: the connection, host, site or scope of notes. */
export function whereOf(action: Action): string {
  if (action.kind === 'http') return action.connection ?? action.hostname;
  if (action.kind === 'note') return `notes:${action.scope}`;
  return action.kind === 'ssh' ? action.host : action.origin;
}
