import type { Socket } from 'node:net';
import type { Access } from '../../core/access.js';
import type { Decision } from '../../core/action.js';
import { ReacherError } from '../../core/errors.js';
import { opens, rulesOn } from '../../core/rule.js';
import type { Destination, Guard } from '../../net/guard.js';
import { decide } from '../../policy/decide.js';
import { NOWHERE } from './chromium/start.js';

const MAX_REMEMBERED = 50;

/** An origin that a person approved, and the ask rule that made them. */
export interface Approval {
  origin: string;
  ruleId: string;
}

/** Decides where one session may go. */
export interface Gate {
  /** Starts a call. What was approved for it stays open to load and read, while the same ask rule decides it. */
  begin(approvals: readonly Approval[]): void;
  objection(origin: string, access: Access): ReacherError | undefined;
  /** Acting on a site that asks takes an approval for this very call. */
  admitAction(origin: string, access: Access): void;
  /** No call can name a frame's site beforehand, so an approval under the rule that decides it is enough. */
  isApprovedAlike(origin: string, access: Access): boolean;
  /** Also asks the egress guard, without dialling: for a browser whose traffic we do not carry. */
  vet(origin: string, access: Access): Promise<void>;
  /** Judges by the rules as they stand now, before any DNS, and dials through the guard. */
  dial(origin: string, isWebSocket?: boolean): Promise<Socket>;
  /** Why the last connection to an origin failed. */
  problemWith(origin: string): ReacherError | undefined;
  /** The origins refused since this was last asked. */
  takeRefused(): string[];
}

/** A site may be at a private address only if a rule names its exact origin. */
export function siteDestination(origin: string, access: Access): Destination {
  const { protocol, hostname, port } = new URL(origin);
  const allowPrivate = rulesOn('site', access.rules).some((rule) => opens(rule) && rule.target.site === origin);
  const secure = protocol === 'https:';
  return {
    host: hostname,
    port: Number(port || (secure ? 443 : 80)),
    allowPrivate,
    scheme: secure ? 'https' : 'http',
  };
}

export function createGate(guard: Guard, accessNow: () => Promise<Access | undefined>): Gate {
  const approved = new Map<string, string>();
  const problems = new Map<string, ReacherError>();
  const refused = new Set<string>();
  let approvedNow: readonly Approval[] = [];
  let reading: Promise<Access | undefined> | undefined;

  const judge = (origin: string, { rules }: Access): Decision =>
    decide({ kind: 'site', origin, summary: origin, writes: false }, rules);

  function objection(origin: string, access: Access): ReacherError | undefined {
    const { verdict, rule, reason } = judge(origin, access);
    if (verdict === 'allow' || (verdict === 'ask' && rule && approved.get(origin) === rule.id)) return undefined;
    const hint =
      verdict === 'ask'
        ? `To ask for an approval: open ${origin}`
        : 'Only an admin can change the rules. To leave this page: back, tab close, or open URL';
    return new ReacherError('denied', `Blocked: ${reason}`, { hint });
  }

  function destinationOf(origin: string, access: Access | undefined): Destination {
    if (!access) throw new ReacherError('denied', 'This member has been disabled');
    const objected = objection(origin, access);
    if (objected) throw objected;
    return siteDestination(origin, access);
  }

  function remember(origin: string, error: ReacherError): void {
    if (problems.size >= MAX_REMEMBERED) problems.clear();
    problems.set(origin, error);
    const isRefusal = error.code === 'denied' || error.code === 'address_refused';
    if (isRefusal && refused.size < MAX_REMEMBERED) refused.add(origin);
  }

  return {
    begin(approvals) {
      approvedNow = approvals;
      for (const { origin, ruleId } of approvals) approved.set(origin, ruleId);
    },
    objection,
    admitAction(origin, access) {
      const { verdict, reason } = judge(origin, access);
      if (verdict === 'allow' || approvedNow.some((approval) => approval.origin === origin)) return;
      throw new ReacherError('denied', `Blocked: ${reason}`, { hint: 'To ask, send this command in a new call.' });
    },
    isApprovedAlike: (origin, access) => approvedNow.some(({ ruleId }) => ruleId === judge(origin, access).rule?.id),
    vet: async (origin, access) => guard.vet(destinationOf(origin, access)),
    async dial(origin, isWebSocket) {
      if (new URL(origin).hostname === NOWHERE) throw new ReacherError('denied', "One of Chromium's own services");
      try {
        // A page's burst of connections shares one read, and so cannot take up the store's pool.
        reading ??= accessNow().finally(() => {
          reading = undefined;
        });
        const destination = destinationOf(origin, await reading);
        const socket = await guard.connect(isWebSocket ? { ...destination, scheme: 'ws' } : destination);
        problems.delete(origin);
        return socket;
      } catch (error) {
        if (error instanceof ReacherError) remember(origin, error);
        throw error;
      }
    },
    problemWith: (origin) => problems.get(origin),
    takeRefused() {
      const origins = [...refused].sort();
      refused.clear();
      return origins;
    },
  };
}
