import type { Access, Caller, CurrentAccess } from '../core/access.js';
import { whatOf } from '../core/action.js';
import type { AuditLog, Outcome } from '../core/audit.js';
import type { SecretsOf } from '../core/call.js';
import { ReacherError } from '../core/errors.js';
import type { Drivers } from '../core/ports/index.js';
import type { Limiter, Log } from '../core/services.js';
import type { Arguments, Result, Tool } from '../core/tool.js';
import { decideAll } from '../policy/decide.js';
import type { Question } from './approval-request.js';
import type { Approvals } from './approvals.js';
import { createCatalogue, type ListedTool } from './catalogue.js';
import { failureOf } from './failure.js';
import { createFloods } from './floods.js';
import { refuseHiddenSyntax, refuseMarks } from './marks.js';
import { type Channel, type OpenCall, openCall } from './open-call.js';
import { openPorts, resolvePlan } from './ports.js';
import { refusal, refuseIfPaused } from './refusal.js';
import { scrubResult } from './scrub.js';
import { lensOf } from './shape/view.js';
import type { Asked, Shaped, Shaper } from './shape.js';
import { type Facts, type Meter, startTrail } from './trail.js';

export interface Pipeline {
  list(access: Access): Promise<ListedTool[]>;
  has(name: string): boolean;
  /** Never throws: whatever goes wrong is a failed result. */
  call(caller: Caller, name: string, input: Arguments, channel: Channel): Promise<Shaped>;
  close(): Promise<void>;
}

interface Dependencies {
  tools: readonly Tool[];
  drivers: Drivers;
  currentAccess: CurrentAccess;
  secretsOf: SecretsOf;
  holdsMark(text: string): boolean;
  limiter: Limiter;
  approvals: Approvals;
  shaper: Shaper;
  audit: AuditLog;
  meter?: Meter;
  log: Log;
  dryRun: boolean;
}

export function createPipeline(dependencies: Dependencies): Pipeline {
  const { tools, drivers, currentAccess, limiter, approvals, shaper, audit, meter, log, dryRun } = dependencies;
  const { secretsOf, holdsMark } = dependencies;
  const catalogue = createCatalogue(tools, drivers);
  const floods = createFloods(audit, log);

  /** The caller is authenticated, and their access freshly read, by the time a call gets here. */
  async function call({ access, client }: Caller, name: string, input: Arguments, channel: Channel): Promise<Shaped> {
    const call = openCall(access, channel, dryRun, secretsOf);
    const facts: Facts = { name, client, input };
    const trail = startTrail(call, facts, { audit, floods, meter, log });
    let asked: Asked = {};

    async function answer(result: Result, outcome: Outcome): Promise<Shaped> {
      call.startCounting();
      try {
        return await shaper.fit(scrubResult(result, call.scrub), asked, call);
      } finally {
        // What happened at the target stays on record, even if its result cannot be shaped.
        await trail.end(outcome, result);
      }
    }

    try {
      await limiter.take(access.member.id);
      const { tool, parameters } = catalogue.find(name);
      facts.tool = tool;
      refuseIfPaused(access);
      const { args, view } = parameters.parse(input);
      const viewing = { tool, lens: lensOf(tool, args, view), maxChars: view.max_chars };
      asked = viewing;

      if (view.cursor) {
        await trail.begin();
        call.startCounting();
        const page = await shaper.resume(view.cursor, viewing, call);
        await trail.end('ok', { success: true });
        return page;
      }

      let question = await judge(call, facts, tool, args);
      if (question) {
        await approvals.wait(question);
        call.access = await accessNow(access);
        question = await judge(call, facts, tool, args);
      }

      const writes = call.cleared.filter((action) => action.writes);
      if (dryRun && writes.length > 0) {
        const would_execute = [...new Set(writes.map(whatOf))].join('\n');
        return await answer({ success: true, dry_run: true, would_execute }, 'dry_run');
      }

      if (question) facts.approval = await approvals.spend(question);
      await trail.begin();
      call.startCounting();
      const result = await call.within(tool.handler(args, openPorts(tool, drivers, call)));
      return await answer(result, result.success ? 'ok' : 'failed');
    } catch (error) {
      const { result, outcome } = failureOf(error, call, log);
      return await answer(result, outcome);
    } finally {
      call.close();
    }
  }

  /** Judges everything that the call plans. A deny throws, and an ask is returned as a question. */
  async function judge(call: OpenCall, facts: Facts, tool: Tool, args: Arguments): Promise<Question | undefined> {
    const actions = await call.within(resolvePlan(tool, tool.plan(args), drivers, call));
    const judgement = decideAll(actions, call.access.rules);
    Object.assign(facts, { actions, judgement });
    if (judgement?.verdict === 'deny') throw refusal(judgement, call.access);
    if (actions.some(({ writes }) => writes)) refuseMarks(args, holdsMark);
    if (judgement?.adminApproval) refuseHiddenSyntax(args, call);
    call.cleared = actions;
    return judgement?.verdict === 'ask' ? { call, client: facts.client, tool, args, actions, judgement } : undefined;
  }

  async function accessNow({ member }: Access): Promise<Access> {
    const access = await currentAccess(member.id);
    if (!access) throw new ReacherError('unauthenticated', 'This member has been disabled');
    refuseIfPaused(access);
    return access;
  }

  return { list: catalogue.list, has: catalogue.has, call, close: floods.close };
}
