import type { Access } from '../../../core/access.js';
import type { BrowserCommand } from '../../../core/browser/command.js';
import { ReacherError } from '../../../core/errors.js';
import type { Gate } from '../gate.js';
import type { Browser } from '../launch.js';
import { webOrigin } from '../origin.js';
import { sitesInFrames } from './frames.js';
import type { Sight } from './view.js';

const BLANK = /^(?:about:blank(?:[?#].*)?)?$/;

/** Applies the rules to what a tab shows. Each method throws to refuse. */
export interface Admission {
  page(url: string, access: Access): Promise<void>;
  /** Judges a command by the page that it would run on. */
  command(command: BrowserCommand, sight: Sight, access: Access): Promise<void>;
  /** Judges an action in the frame of one control. */
  frame(control: { origin: string; url: string }, access: Access): void;
  /** Judges an action that may land in any frame of the tab. */
  allFrames(sight: Sight, access: Access): Promise<void>;
}

export function createAdmission({ devTools, own }: Browser, gate: Gate, publicUrl: string): Admission {
  async function page(url: string, access: Access): Promise<void> {
    if (BLANK.test(url)) return;
    const origin = webOrigin(url);
    if (!origin)
      throw new ReacherError('denied', 'Blocked: the tab is not on a web page', { hint: 'Use: back, or open URL' });
    if (origin === publicUrl) throw atReacher();
    if (!own) return gate.vet(origin, access);
    const objection = gate.objection(origin, access);
    if (objection) throw objection;
  }

  /** A blank tab has the origin of the page that opened it, which its URL does not show. */
  async function inherited({ tab, url }: Sight): Promise<string | undefined> {
    if (!BLANK.test(url) || tab.dialog) return undefined;
    return webOrigin(String((await devTools.evaluate('origin', tab.targetId, tab.sessionId)).value));
  }

  /** For an action that the call could not foresee, and so asked no approval for. `what` explains it. */
  function unapproved(origin: string, access: Access, what: string): void {
    try {
      gate.admitAction(origin, access);
    } catch (error) {
      if (!(error instanceof ReacherError)) throw error;
      throw new ReacherError(error.code, error.message, { hint: `${what} Open that page with: open URL` });
    }
  }

  function inFrame(origin: string | undefined, access: Access, what: string): void {
    if (origin && !gate.isApprovedAlike(origin, access)) unapproved(origin, access, what);
  }

  async function allFrames(sight: Sight, access: Access): Promise<void> {
    for (const origin of await sitesInFrames(devTools, sight)) {
      inFrame(origin, access, 'This page has a frame of that site, which the command could reach.');
    }
  }

  return {
    page,
    allFrames,
    frame: ({ origin, url }, access) =>
      inFrame(webOrigin(origin) ?? webOrigin(url), access, 'That element is in a frame.'),
    async command({ verb, effect }, sight, access) {
      const isOnPage = effect === 'reads' || effect === 'acts';
      const here = (isOnPage && (await inherited(sight))) || sight.url;
      if (isOnPage) await page(here, access);
      const site = webOrigin(here);
      if (effect === 'acts' && site) gate.admitAction(site, access);
      if (verb === 'mouse down' || verb === 'mouse up') await allFrames(sight, access);
      if (effect === 'leaves' && !own && site === publicUrl) throw atReacher();
      const resends = verb === 'reload' && sight.tab.visit?.method === 'POST';
      if (resends && site) unapproved(site, access, 'A reload would send its form again.');
    },
  };
}

function atReacher(): ReacherError {
  return new ReacherError('address_refused', 'Blocked: that page is Reacher itself', { hint: 'Use: tab new URL' });
}
