import { createHmac } from 'node:crypto';
import { type Action, whatOf } from '../core/action.js';
import type { ApprovalRequest } from '../core/approval.js';
import type { Call } from '../core/call.js';
import { isObject, stringifyJson } from '../core/formats/json.js';
import type { Arguments, Tool } from '../core/tool.js';
import type { Judgement } from '../policy/decide.js';
import { redactText } from './redact.js';

const MAX_SUMMARY_CHARS = 200;

/** A call that the rules ask about. */
export interface Question {
  call: Call;
  client: string;
  tool: Tool;
  args: Arguments;
  actions: readonly Action[];
  judgement: Judgement;
}

/** The same for the same call on the same targets, in whatever order its keys were written. */
export function fingerprintOf(key: Uint8Array, { tool, args, actions }: Question): string {
  return createHmac('sha256', key)
    .update(stringifyJson(sorted([tool.name, args, actions])))
    .digest('base64url');
}

function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((name) => [name, sorted(value[name])]),
  );
}

/** Nothing is cut, and nothing hidden for only looking like a secret: a command could hide behind that. */
export function requestOf({ call: { scrub }, args, actions }: Question): ApprovalRequest {
  const shown = (value: unknown): string => scrub(typeof value === 'string' ? value : stringifyJson(value));
  const given = Object.entries(args).filter(([, value]) => value !== undefined);
  return {
    actions: JSON.parse(JSON.stringify(actions, (_, value) => (typeof value === 'string' ? scrub(value) : value))),
    arguments: Object.fromEntries(given.map(([name, value]) => [name, shown(value)])),
    sensitive: actions.map(whatOf).some((what) => redactText(what, scrub) !== what),
  };
}

/** One redacted line for lists and announcements. */
export function summaryOf({ call, judgement }: Question): string {
  const what = redactText(whatOf(judgement.action), call.scrub);
  return what.length > MAX_SUMMARY_CHARS ? `${what.slice(0, MAX_SUMMARY_CHARS).toWellFormed()}…` : what;
}
