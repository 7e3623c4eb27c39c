import { join } from 'node:path';
import { z } from 'zod';
import type { Access } from '../../../core/access.js';
import type { BrowserCommand } from '../../../core/browser/command.js';
import { ReacherError } from '../../../core/errors.js';
import type { BrowserOutcome } from '../../../core/ports/browser.js';
import type { Reply } from '../chromium/agent-browser.js';
import type { Gate } from '../gate.js';
import type { Browser } from '../launch.js';
import { webOrigin } from '../origin.js';
import type { Secrets } from '../secrets.js';
import { stepsOf, textOf } from './dialect.js';
import { typePassword } from './password.js';
import { takePicture } from './picture.js';
import type { DevToolsTarget } from './tabs.js';

const MAX_TABS = 20;
const BLANK = /^(?:about:blank(?:[?#].*)?)?$/;

const tabsSchema = z.array(
  z.object({ tabId: z.string(), targetId: z.string(), active: z.boolean(), label: z.string().nullish() }),
);

/** Runs one command, adds its notes, picture and URL to `outcome`, and returns what it printed. */
export type Perform = (command: BrowserCommand, access: Access, outcome: BrowserOutcome) => Promise<string>;

/** The page is judged before and after each command: nothing is done on, or shown of, one that is not allowed. */
export function createPage(browser: Browser, gate: Gate, secrets: Secrets, publicUrl: string): Perform {
  const { agentBrowser, devTools, tabs, proxy } = browser;
  const picturePath = join(browser.dir, 'screenshot.png');
  let listed: z.infer<typeof tabsSchema> = [];
  const activeId = (): string => listed.find(({ active }) => active)?.targetId ?? '';
  const activeAmong = (targets: DevToolsTarget[]): DevToolsTarget | undefined =>
    targets.find((it) => it.targetId === activeId());

  async function run(steps: string[][]): Promise<Reply[]> {
    const replies = await agentBrowser([...steps, ['tab', 'list']]);
    listed = tabsSchema.parse(replies.pop()?.result?.tabs ?? []);
    if (activeId()) await tabs.watch(activeId());
    return replies;
  }

  /** agent-browser moves by itself to a tab that a page opens, and away from one that closes. */
  async function look(): Promise<DevToolsTarget[]> {
    const targets = await tabs.list();
    const isNew = ({ type, targetId }: DevToolsTarget): boolean =>
      type === 'page' && !listed.some((it) => it.targetId === targetId);
    if (activeAmong(targets) && !targets.some(isNew)) return targets;
    await run([]);
    return tabs.list();
  }

  async function check(url: string, access: Access): Promise<void> {
    if (BLANK.test(url)) return;
    const origin = webOrigin(url);
    if (!origin)
      throw new ReacherError('denied', 'Blocked: the tab is not on a web page', { hint: 'Use: back, or open URL' });
    if (origin === publicUrl) throw atReacher();
    if (!proxy) return gate.vet(origin, access);
    const objection = gate.objection(origin, access);
    if (objection) throw objection;
  }

  async function prepare({ verb, effect, url, scripted, secret }: BrowserCommand, access: Access): Promise<void> {
    if (!proxy && (scripted || secret)) {
      throw new ReacherError('denied', 'Blocked: an attached browser runs no scripts, and is given no site login');
    }
    if (url) await check(url, access);
    // Someone may be using an attached browser.
    if (!proxy) await run([]);
    const shown = activeAmong(await look())?.url ?? '';
    const isOnPage = effect === 'reads' || effect === 'acts';
    const here = (isOnPage && BLANK.test(shown) && webOrigin(await tabs.originOf(activeId()))) || shown;
    if (verb === 'tab new' && proxy && listed.length >= MAX_TABS) {
      throw new ReacherError('busy', `A session has at most ${MAX_TABS} tabs`, { hint: 'Use: tab close' });
    }
    if (isOnPage) await check(here, access);
    const site = webOrigin(here);
    if (effect === 'acts' && site) gate.admitAction(site, access);
    if (effect === 'leaves' && !proxy && site === publicUrl) throw atReacher();
    if (scripted) secrets.admitScript();
  }

  async function listTabs(targets: DevToolsTarget[], access: Access, outcome: BrowserOutcome): Promise<string> {
    const lines = listed.map(async ({ tabId, targetId, active, label }) => {
      const { url = '', title = '' } = targets.find((it) => it.targetId === targetId) ?? {};
      const isOpen = await check(url, access).then(
        () => true,
        () => false,
      );
      if (isOpen && active) outcome.url = url;
      const shown = isOpen ? `${title} - ${url}` : '(a page that is not open to you)';
      return `${active ? '*' : ' '} ${tabId}${label ? ` (${label})` : ''} ${shown}`;
    });
    return (await Promise.all(lines)).join('\n');
  }

  return async (command, access, outcome) => {
    const { verb, effect, secret } = command;
    await prepare(command, access);
    const login = secret ? secrets.admitLogin(secret, access) : undefined;
    outcome.url = undefined;
    const replies = await run(stepsOf(command, picturePath));
    const failed = replies.find(({ success }) => !success);
    const { result, warning } = failed ?? replies.at(-1) ?? {};
    const settled = effect === 'reads' ? undefined : await tabs.settle(activeId());
    const targets = await look();
    const { url = '', title = '' } = activeAmong(targets) ?? {};
    if (verb === 'tab list' || (verb === 'tab close' && !failed)) return listTabs(targets, access, outcome);

    await check(url, access);
    outcome.url = url;
    if (warning) outcome.notes.push(warning);
    const problem = settled?.failed ? gate.problemWith(webOrigin(url) ?? '') : undefined;
    if (problem) throw problem;
    if (failed) throw new ReacherError('command_failed', failed.error ?? `${verb} failed`);
    if (settled?.failed) throw new ReacherError('command_failed', `${url} could not be loaded`);

    if (login) await typePassword(devTools, targets, activeId(), login);
    if (verb === 'screenshot') outcome.image = await takePicture(picturePath);
    if (verb === 'get url') return url;
    return effect === 'leaves' || effect === 'manages' ? `${title} - ${url}` : textOf(command, result ?? {});
  };
}

function atReacher(): ReacherError {
  return new ReacherError('address_refused', 'Blocked: that page is Reacher itself', { hint: 'Use: tab new URL' });
}
