import type { BrowserCommand } from '../../../core/browser/command.js';
import { notDone } from './failures.js';
import type { Tab } from './tabs.js';
import type { View } from './view.js';

/**
 * What selectors mean just now: whose refs are known, and whether a frame is selected. Both belong to one page.
 * agent-browser would take an old ref for any element of the same name on the next.
 */
export interface Selection {
  /** Throws if the command could hit another element than the one that was meant. Resolves to notes. */
  admit(command: BrowserCommand, tab: Tab): Promise<string[]>;
  /** Takes note of a command that succeeded. */
  follow(command: BrowserCommand, tab: Tab): void;
}

export function createSelection(view: View): Selection {
  const pageOf = ({ targetId, pages }: Tab): string => `${targetId} ${pages}`;
  const withRefs = new WeakMap<Tab, number>();
  let framed: string | undefined;

  return {
    async admit({ verb, args, flags, types }, tab) {
      if (framed && framed !== pageOf(tab)) {
        await view.run([['frame', 'main']]);
        framed = undefined;
      }
      const selectors = verb === 'select' ? args.slice(0, 1) : [...(types ? args.slice(0, -1) : args), ...flags];
      const ref = selectors.find((arg) => /^@e\d+$/.test(arg));
      if (ref && withRefs.get(tab) !== tab.pages) {
        throw notDone(`The ref ${ref} is not on this page`, 'Get new refs with: snapshot -i');
      }
      if (framed && verb.startsWith('find')) {
        throw notDone('find looks only outside frames, and one is selected', 'Use a selector or a ref, or: frame main');
      }
      return framed && verb === 'eval' ? ['eval runs in the page itself, not in the selected frame.'] : [];
    },
    follow({ verb, args }, tab) {
      if (verb === 'snapshot') withRefs.set(tab, tab.pages);
      if (verb === 'frame') framed = args[0] === 'main' ? undefined : pageOf(tab);
    },
  };
}
