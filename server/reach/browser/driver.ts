import type { Access } from '../../core/access.js';
import type { SiteAction } from '../../core/action.js';
import { type BrowserCommand, describeCommand, parseCommands } from '../../core/browser/command.js';
import type { Call } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import type { BrowserDriver, BrowserOutcome, BrowserPlan } from '../../core/ports/browser.js';
import { listNames } from '../../core/ports/driver.js';
import type { SentFile } from '../../core/ports/files.js';
import { rulesOn } from '../../core/rule.js';
import { decide } from '../../policy/decide.js';
import { openTargets } from '../../policy/open.js';
import { HOW_TO_INSTALL } from './chromium/programs.js';
import { createDispatcher, type Dispatcher, type DispatchServices } from './dispatch.js';
import { siteDestination } from './gate.js';
import type { Source } from './launch.js';
import { webOrigin } from './origin.js';
import { siteLogins } from './secrets.js';

interface Dependencies extends Omit<DispatchServices, 'sourceFor'> {
  findExecutable(): string | undefined;
  /** The owner's own browser. */
  attach?: { host: string; port: number };
  dryRun: boolean;
}

export function createBrowserDriver({ findExecutable, attach, dryRun, ...services }: Dependencies): BrowserDriver {
  const planned = new WeakMap<Call, SiteAction[]>();
  let dispatcher: Dispatcher | undefined;

  function dispatch(): Dispatcher {
    dispatcher ??= createDispatcher({ ...services, sourceFor });
    return dispatcher;
  }

  function findSource({ member }: Access): Source | undefined {
    if (attach && member.owner) return attach;
    const executable = findExecutable();
    return executable ? { executable } : undefined;
  }

  function sourceFor(access: Access): Source {
    const source = findSource(access);
    if (!source) throw new ReacherError('not_configured', 'No Chromium or Chrome was found', { hint: HOW_TO_INSTALL });
    return source;
  }

  async function run({ command, session }: BrowserPlan, call: Call): Promise<BrowserOutcome> {
    const { access, deadline, signal } = call;
    // On a blank page a command has no site, so the pipeline had no action to hold back.
    if (dryRun && parseCommands(command).some(({ effect }) => effect === 'acts')) {
      throw new ReacherError('denied', 'DRY_RUN is on, so the browser only opens and reads pages');
    }
    const approvals = (planned.get(call) ?? []).flatMap((action) => {
      call.permit(action);
      const { verdict, rule } = decide(action, access.rules);
      return verdict === 'ask' && rule ? [{ origin: action.origin, ruleId: rule.id }] : [];
    });
    const key = { memberId: access.member.id, name: session };
    const outcome = await new Promise<BrowserOutcome>((resolve, reject) => {
      signal.addEventListener('abort', () => reject(cutShort(signal.reason)));
      dispatch().run({ key, command, approvals, deadline }, signal).then(resolve, reject);
    });
    call.redacted += outcome.redacted ?? 0;
    return outcome;
  }

  return {
    async resolve({ command, session }, call) {
      const commands = parseCommands(command);
      sourceFor(call.access);
      const actsHere = commands.find(({ url, effect }) => url || effect === 'acts')?.effect === 'acts';
      const key = { memberId: call.access.member.id, name: session };
      const ids = new Set(commands.flatMap(({ files = [] }) => files));
      const files = await Promise.all([...ids].map((id) => services.files.describe(call, id)));
      const actions = actionsOf(commands, files, actsHere ? await dispatch().originOf(key) : undefined);
      planned.set(call, actions);
      return actions;
    },
    async vet(_, call) {
      for (const { origin } of planned.get(call) ?? []) await services.guard.vet(siteDestination(origin, call.access));
    },
    open: (call) => ({ run: (plan) => run(plan, call) }),
    describe(access) {
      if (!findSource(access)) return `Not set up. ${HOW_TO_INSTALL}`;
      const sites = openTargets(rulesOn('site', access.rules), access)
        .flatMap((target) => (target.kind === 'site' ? target.site : []))
        .map((site) => (site === '*' ? 'any public site' : site));
      if (sites.length === 0) return 'No site is open to you yet; an admin can add a rule.';
      const withCodes = siteLogins(access, 'site-totp').map(({ name }) => name);
      const logins = siteLogins(access).map(
        ({ name, destination }) => `${name} (${destination}${withCodes.includes(name) ? ', totp' : ''})`,
      );
      return `Sites: ${listNames([...new Set(sites)])}.${logins.length > 0 ? ` Secrets: ${listNames(logins)}.` : ''}`;
    },
    close: async () => dispatcher?.close(),
  };
}

/** Each navigation, and each command that may change something, on the site where the session will then be. */
function actionsOf(
  commands: readonly BrowserCommand[],
  sent: readonly SentFile[],
  start: string | undefined,
): SiteAction[] {
  let origin = start;
  return commands.flatMap((command): SiteAction[] => {
    origin = webOrigin(command.url) ?? origin;
    const writes = command.effect === 'acts';
    if (!origin || !(writes || webOrigin(command.url))) return [];
    const files = sent.filter(({ file }) => command.files?.includes(file));
    return [{ kind: 'site', origin, summary: describeCommand(command), writes, ...(files.length > 0 && { files }) }];
  });
}

function cutShort(reason: unknown): unknown {
  if (!(reason instanceof ReacherError)) return reason;
  return new ReacherError(reason.code, `${reason.message}, so the outcome of its commands is unknown`, {
    hint: 'Take a snapshot to see where the page stands.',
  });
}
