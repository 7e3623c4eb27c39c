import type { Access, Caller } from '../core/access.js';
import { diffIn, whatOf } from '../core/action.js';
import type { CallLog, Outcome } from '../core/audit.js';
import type { Budget } from '../core/budget.js';
import type { SecretsOf } from '../core/call.js';
import { ReacherError } from '../core/errors.js';
import type { Drivers, Plan } from '../core/ports/index.js';
import type { Limiter, Log } from '../core/services.js';
import type { Arguments, Result, Tool } from '../core/tool.js';
import { decideAll } from '../policy/decide.js';
import type { Question } from './approval-request.js';
import type { Approvals } from './approvals.js';
import { countAsUnderWay } from './budget.js';
import { createCatalogue, type ListedTool } from './catalogue.js';
import { failureOf } from './failure.js';
import { createFloods } from './floods.js';
import { lookFor } from './look.js';
import { refuseHiddenSyntax, refuseMarks } from './marks.js';
import { type Channel, type OpenCall, openCall } from './open-call.js';
import { openPorts, previewPlan, resolvePlan, resolvesAlone } from './ports.js';
import { refusal, refuseIfPaused } from './refusal.js';
import { scrubResult } from './scrub.js';
import { lensOf } from './shape/view.js';
import type { Asked, Shaped, Shaper } from './shape.js';
import { type Facts, type Meter, startTrail, type Trail } from './trail.js';

/** Authenticates a caller again, with their access freshly read. Throws if they are no longer let in. */
export type Verify = () => Promise<Caller>;

export interface Pipeline {
  list(access: Access): Promise<ListedTool[]>;
  has(name: string): boolean;
  /**
   * Whatever goes wrong is a failed result. A caller is freshly authenticated, or else comes with `verify`, whose error
   * is the only one thrown.
   */
  call(caller: Caller, name: string, input: Arguments, channel: Channel, verify?: Verify): Promise<Shaped>;
  /** Waits until every call is on record, since a call goes on after its client has left. */
  close(): Promise<void>;
}

interface Dependencies {
  tools: readonly Tool[];
  drivers: Drivers;
  /** Undefined once the caller's token or grant has ended, or their member is disabled. */
  accessAgain(caller: Caller): Promise<Access | undefined>;
  secretsOf: SecretsOf;
  holdsMark(text: string): boolean;
  limiter: Limiter;
  budget: Budget;
  approvals: Approvals;
  shaper: Shaper;
  audit: CallLog;
  meter?: Meter;
  log: Log;
  dryRun: boolean;
}

/** One go at a call, on one reading of the member's access. */
interface Attempt {
  caller: Caller;
  call: OpenCall;
  facts: Facts;
  trail: Trail;
  asked: Asked;
}

export function createPipeline(dependencies: Dependencies): Pipeline {
  const { tools, drivers, accessAgain, limiter, approvals, shaper, audit, meter, log, dryRun } = dependencies;
  const { holdsMark, budget } = dependencies;
  const catalogue = createCatalogue(tools, drivers);
  const floods = createFloods(audit, log);

  async function call(
    caller: Caller,
    name: string,
    input: Arguments,
    channel: Channel,
    verify?: Verify,
  ): Promise<Shaped> {
    // A call counts once, however many attempts it takes, and each attempt hears of a refusal.
    const counted = limiter.take(caller.access.member.id);
    counted.catch(() => {});

    if (verify && catalogue.has(name) && catalogue.find(name).tool.needs.every((port) => drivers[port].resolvesAlone)) {
      const hopeful = open(caller, name, input, channel);
      const served = await serveInOneTrip(hopeful, counted, verify).finally(hopeful.call.close);
      if (served) return served;
    }
    const attempt = open(verify ? await verify() : caller, name, input, channel);
    return conclude(attempt, () => serve(attempt, counted));
  }

  function open(caller: Caller, name: string, input: Arguments, channel: Channel): Attempt {
    const call = openCall(caller.access, channel, dependencies);
    const facts: Facts = { name, client: caller.client, input };
    return { caller, call, facts, trail: startTrail(call, facts, { audit, floods, meter, log }), asked: {} };
  }

  async function read(attempt: Attempt, counted: Promise<void>) {
    await counted;
    countAsUnderWay(budget.calls, attempt.call);
    const { tool, parameters } = catalogue.find(attempt.facts.name);
    attempt.facts.tool = tool;
    refuseIfPaused(attempt.call.access);
    const { args, view } = parameters.parse(attempt.facts.input);
    const viewing = { tool, lens: lensOf(tool, args, view), maxChars: view.max_chars };
    attempt.asked = viewing;
    return { tool, args, viewing, cursor: view.cursor };
  }

  /**
   * Judges on an access that may be out of date, and lets the insert of the audit row check that it is not. Until then
   * nothing may be touched or told, so every finding but an outright allow is thrown away, errors included.
   */
  async function serveInOneTrip(attempt: Attempt, counted: Promise<void>, verify: Verify): Promise<Shaped | undefined> {
    const allowed = await allowedOutright(attempt, counted).catch(() => undefined);
    if (!allowed) return undefined;
    try {
      if (!(await attempt.trail.beginIf(attempt.caller.premise))) return undefined;
    } catch (error) {
      // The row may have been written, so the call is not begun again. Only a valid caller is told of the failure,
      // and its record is scrubbed of the secrets that they have now.
      attempt.call.access = (await verify()).access;
      return conclude(attempt, () => Promise.reject(error));
    }
    return conclude(attempt, () => run(attempt, allowed.tool, allowed.args));
  }

  async function allowedOutright(attempt: Attempt, counted: Promise<void>) {
    const { tool, args, cursor } = await read(attempt, counted);
    if (dryRun || cursor) return undefined;
    const plan = tool.plan(args);
    if (!resolvesAlone(tool, plan, drivers)) return undefined;
    await judge(attempt, tool, args, plan);
    return attempt.facts.judgement?.verdict === 'allow' ? { tool, args } : undefined;
  }

  /** Serves any call, on an access that has just been read. */
  async function serve(attempt: Attempt, counted: Promise<void>): Promise<Shaped> {
    const { call, facts, trail } = attempt;
    const { tool, args, viewing, cursor } = await read(attempt, counted);
    if (cursor) {
      await trail.begin();
      call.startCounting();
      const page = await shaper.resume(cursor, viewing, call);
      await trail.end('ok', { success: true });
      return page;
    }

    const plan = tool.plan(args);
    let question = await judge(attempt, tool, args, plan);
    if (question) {
      await approvals.wait(question);
      call.access = await accessNow(attempt.caller);
      question = await judge(attempt, tool, args, plan);
    }

    const writes = call.cleared.filter((action) => action.writes);
    if (dryRun && writes.length > 0) {
      const would_execute = [...new Set(writes.map(whatOf))].join('\n');
      return answer(attempt, { success: true, dry_run: true, would_execute, diff: diffIn(writes) }, 'dry_run');
    }

    if (question) facts.approval = await approvals.spend(question);
    await trail.begin();
    return run(attempt, tool, args);
  }

  async function run(attempt: Attempt, tool: Tool, args: Arguments): Promise<Shaped> {
    const { call } = attempt;
    call.startCounting();
    const result = await call.within(tool.handler(args, openPorts(tool, drivers, call)));
    return answer(attempt, result, result.success ? 'ok' : 'failed');
  }

  async function conclude(attempt: Attempt, work: () => Promise<Shaped>): Promise<Shaped> {
    try {
      return await work();
    } catch (error) {
      const { result, outcome } = failureOf(error, attempt.call, log);
      return await answer(attempt, result, outcome);
    } finally {
      attempt.call.close();
    }
  }

  async function answer({ call, trail, asked }: Attempt, result: Result, outcome: Outcome): Promise<Shaped> {
    call.startCounting();
    try {
      return await shaper.fit(scrubResult(result, call.scrub), asked, call);
    } finally {
      // What happened at the target stays on record, even if its result cannot be shaped.
      await trail.end(outcome, result);
    }
  }

  /** Judges everything that the call plans. A deny throws, and an ask is returned as a question. */
  async function judge(
    { call, facts }: Attempt,
    tool: Tool,
    args: Arguments,
    plan: Plan,
  ): Promise<Question | undefined> {
    const planned = await call.within(resolvePlan(tool, plan, drivers, call));
    const judgement = decideAll(planned, call.access.rules);
    Object.assign(facts, { actions: planned, judgement });
    if (judgement?.verdict === 'deny') throw refusal(judgement, call.access);
    if (planned.some(({ writes }) => writes)) refuseMarks(args, holdsMark);
    if (judgement?.adminApproval) refuseHiddenSyntax(args, call);
    const look = lookFor(call, facts, (...read) => startTrail(...read, { audit, floods, meter: undefined, log }));
    const actions = (await call.within(previewPlan(tool, plan, drivers, call, look))) ?? planned;
    facts.actions = actions;
    call.cleared = actions;
    return judgement?.verdict === 'ask' ? { call, client: facts.client, tool, args, actions, judgement } : undefined;
  }

  async function accessNow(caller: Caller): Promise<Access> {
    const access = await accessAgain(caller);
    if (!access) {
      throw new ReacherError('unauthenticated', 'The token was revoked or its member disabled, so nothing was run');
    }
    refuseIfPaused(access);
    return access;
  }

  let underWay = 0;
  let onIdle: (() => void) | undefined;
  return {
    list: catalogue.list,
    has: catalogue.has,
    call(...request) {
      underWay++;
      return call(...request).finally(() => --underWay === 0 && onIdle?.());
    },
    async close() {
      if (underWay > 0) {
        await new Promise<void>((resolve) => {
          onIdle = resolve;
        });
      }
      await floods.close();
    },
  };
}
