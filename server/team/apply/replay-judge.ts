import type { Action, Decision, HttpAction, SshAction } from '../../core/action.js';
import { type Connection, connectionFor, ownRule } from '../../core/connection.js';
import { ReacherError } from '../../core/errors.js';
import { parseUrl, type TypedUrl } from '../../core/formats/url.js';
import { type Host, identityOfHost } from '../../core/host.js';
import { isShared } from '../../core/notes/note.js';
import { METHODS } from '../../core/ports/http.js';
import { namesMember, type Rule } from '../../core/rule.js';
import { decideAll } from '../../policy/decide.js';
import { effectOf, isGraphqlPath } from '../../policy/request/effect.js';
import type { RequestEffect } from '../../policy/request/request.js';
import type { CallRow } from '../../store/audit/recent-calls.js';
import { usableConnections } from '../../store/connections.js';
import { allHosts } from '../../store/hosts.js';
import { allMembers } from '../../store/members.js';
import { allRules } from '../../store/rules.js';
import { readSwitches } from '../../store/switches.js';
import type { Context } from '../operation.js';

/** The audit log keeps the action that decided a call, and the names of all its targets. */
export interface RecordedCall {
  member: string;
  action: Action;
  targets: string[];
}

/** Undefined where the record does not tell. */
export type Judge = (call: RecordedCall) => { verdict: string; reason: string } | undefined;

const CUT_SHORT = /… \(\d+ characters\)$/;

export function recordedCall({ member, target, detail }: CallRow): RecordedCall | undefined {
  const action: Action | undefined = JSON.parse(detail ?? '{}').action;
  if (!member || !target || !action?.kind) return undefined;
  const judged = action.kind === 'ssh' ? `${action.cwd} ${action.command}` : action.kind === 'http' ? action.path : '';
  const isWhole = [judged, target].every((text) => !text.includes('[REDACTED]') && !CUT_SHORT.test(text));
  return isWhole ? { member, action, targets: target.split(', ') } : undefined;
}

/** Reads the whole team, and judges recorded calls by it from then on, without the rules in `ignored`. */
export async function judgeAsOfNow({ db, environment }: Context, ignored: ReadonlySet<string>): Promise<Judge> {
  const rules = [...environment.rules, ...(await allRules(db))].filter(({ id }) => !ignored.has(id));
  const members = new Map((await allMembers(db)).map((member) => [member.email, member]));
  const hosts = new Map((await allHosts(db)).map((host) => [host.name, host]));
  const connections = await usableConnections(db, environment);
  const { askSharedNotes } = await readSwitches(db);
  const known = new Map<string, { rules: Rule[]; connections: Connection[] }>();

  return ({ member: email, action, targets }) => {
    const member = members.get(email);
    if (!member || member.status === 'disabled') return { verdict: 'deny', reason: `${email} is no active member` };
    let theirs = known.get(email);
    if (!theirs) {
      const own = connections.filter(({ memberId }) => memberId === member.id);
      const named = rules
        .filter(({ audience }) => namesMember(audience, member))
        .map((rule) => ({ ...rule, byOtherAdmin: rule.madeBy !== email }));
      theirs = {
        rules: [...named, ...own.map((it) => ownRule(it, member))],
        connections: [...connections.filter(({ memberId }) => !memberId), ...own],
      };
      known.set(email, theirs);
    }
    if (action.kind === 'note')
      return worded(decideAll([{ ...action, asks: askSharedNotes && action.writes && isShared(action) }], []));
    if (action.kind === 'site')
      return worded(
        decideAll(
          targets.map((origin) => ({ ...action, origin })),
          theirs.rules,
        ),
      );
    if (action.kind === 'http') return worded(judgeRequest(action, theirs.connections, theirs.rules));
    return worded(judgeCommand(action, targets, hosts, theirs.rules));
  };
}

function worded(decision: Decision | undefined): ReturnType<Judge> {
  return decision && { verdict: decision.adminApproval ? 'ask an admin' : decision.verdict, reason: decision.reason };
}

function judgeRequest(action: HttpAction, connections: Connection[], rules: Rule[]): Decision | undefined {
  try {
    const url = parseUrl(action.url);
    const connection = connectionFor(connections, url);
    const effect = effectOn(connection, action, url);
    return effect && decideAll([{ ...action, why: undefined, ...effect, connection: connection?.name ?? null }], rules);
  } catch (error) {
    if (error instanceof ReacherError) return undefined;
    throw error;
  }
}

/** A file can change what a connection takes for a read. The log has no whole body, so what a body decided stands. */
function effectOn(connection: Connection | undefined, action: HttpAction, url: TypedUrl): RequestEffect | undefined {
  const { writes, why, operation, overrides } = action;
  const method = METHODS.find((it) => it === action.method);
  if (!connection || !method || operation) return { writes, why };
  // A write that names no operation was not read as GraphQL at the time.
  if (isGraphqlPath(url, connection)) return writes ? undefined : { writes };
  const effect = effectOf({ method, overrides, url, headers: {} }, connection);
  return effect.operation || connection.auth.type === 'aws' ? { writes, why } : effect;
}

function judgeCommand(
  action: SshAction,
  targets: string[],
  hosts: Map<string, Host>,
  rules: Rule[],
): Decision | undefined {
  const actions: SshAction[] = [];
  for (const name of targets) {
    const host = hosts.get(name);
    if (host) {
      const login = action.isDefaultLogin ? (host.login ?? action.login) : action.login;
      const isDefaultLogin = action.isDefaultLogin || login === host.login;
      actions.push({ ...action, ...identityOfHost(host), os: host.os, login, isDefaultLogin });
    } else if (name !== action.host) {
      // It may be a tailnet device, and the log has the tags of only the one that decided the call.
      return undefined;
    } else if (action.via === 'tailnet') actions.push(action);
    else return { verdict: 'deny', reason: `There is no host ${name}` };
  }
  return decideAll(actions, rules);
}
