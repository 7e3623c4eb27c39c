/** What an argument must be: a named kind, or one of some words. `text`, `values` and `script` take the line's rest. */
export type Kind = 'selector' | 'word' | 'key' | 'number' | 'url' | 'text' | 'values' | 'script' | readonly string[];

export interface Verb {
  /**
   * `reads` and `acts` need a page that the rules allow, and `acts` may change something there.
   * `leaves` goes to another page, and `manages` is about tabs and the session.
   */
  effect: 'reads' | 'acts' | 'leaves' | 'manages';
  needs?: readonly Kind[];
  takes?: readonly Kind[];
  /** Null for a flag without a value. */
  flags?: Readonly<Record<string, Kind | null>>;
}

const FIND_ACTIONS = ['click', 'fill', 'check', 'hover', 'text'];
const FIND_FLAGS = { '--name': 'word', '--exact': null } as const;
const LOCATORS = ['role', 'text', 'label', 'placeholder', 'alt', 'title', 'testid', 'first', 'last'];
const BUTTONS = ['left', 'right', 'middle'];

/** The allowlist. Whatever names a path on the server, starts a program or sets up the browser is absent on purpose. */
export const VERBS: ReadonlyMap<string, Verb> = new Map<string, Verb>([
  ['open', { effect: 'leaves', needs: ['url'] }],
  ['back', { effect: 'leaves' }],
  ['forward', { effect: 'leaves' }],
  ['reload', { effect: 'leaves' }],
  [
    'snapshot',
    {
      effect: 'reads',
      flags: {
        '--interactive': null,
        '--compact': null,
        '--urls': null,
        '--depth': 'number',
        '--selector': 'selector',
      },
    },
  ],
  ['read', { effect: 'reads', flags: { '--outline': null, '--filter': 'word' } }],
  ['screenshot', { effect: 'reads', takes: ['selector'], flags: { '--full': null } }],
  ['click', { effect: 'acts', needs: ['selector'] }],
  ['dblclick', { effect: 'acts', needs: ['selector'] }],
  ['hover', { effect: 'reads', needs: ['selector'] }],
  ['focus', { effect: 'reads', needs: ['selector'] }],
  ['fill', { effect: 'acts', needs: ['selector', 'text'] }],
  ['type', { effect: 'acts', needs: ['selector', 'text'] }],
  ['press', { effect: 'acts', needs: ['key'] }],
  ['keyboard type', { effect: 'acts', needs: ['text'] }],
  ['check', { effect: 'acts', needs: ['selector'] }],
  ['uncheck', { effect: 'acts', needs: ['selector'] }],
  ['select', { effect: 'acts', needs: ['selector', 'values'] }],
  ['upload', { effect: 'acts', needs: ['selector', 'values'] }],
  ['drag', { effect: 'acts', needs: ['selector', 'selector'] }],
  ['mouse move', { effect: 'reads', needs: ['number', 'number'] }],
  ['mouse down', { effect: 'acts', takes: [BUTTONS] }],
  ['mouse up', { effect: 'acts', takes: [BUTTONS] }],
  [
    'scroll',
    { effect: 'reads', takes: [['up', 'down', 'left', 'right'], 'number'], flags: { '--selector': 'selector' } },
  ],
  ['scrollintoview', { effect: 'reads', needs: ['selector'] }],
  ['find nth', { effect: 'acts', needs: ['number', 'selector'], takes: [FIND_ACTIONS, 'text'] }],
  ['find', { effect: 'acts', needs: [LOCATORS, 'word'], takes: [FIND_ACTIONS, 'text'], flags: FIND_FLAGS }],
  [
    'wait',
    {
      effect: 'reads',
      takes: ['selector'],
      flags: {
        '--text': 'word',
        '--url': 'word',
        '--load': ['load', 'domcontentloaded', 'networkidle'],
        '--state': ['visible', 'hidden', 'attached', 'detached'],
        '--fn': 'word',
        '--timeout': 'number',
      },
    },
  ],
  ['get text', { effect: 'reads', needs: ['selector'] }],
  ['get html', { effect: 'reads', needs: ['selector'] }],
  ['get value', { effect: 'reads', needs: ['selector'] }],
  ['get attr', { effect: 'reads', needs: ['selector', 'word'] }],
  ['get count', { effect: 'reads', needs: ['selector'] }],
  ['get box', { effect: 'reads', needs: ['selector'] }],
  ['get styles', { effect: 'reads', needs: ['selector'] }],
  ['get title', { effect: 'reads' }],
  ['get url', { effect: 'reads' }],
  ['is', { effect: 'reads', needs: [['visible', 'enabled', 'checked'], 'selector'] }],
  ['console', { effect: 'reads', flags: { '--clear': null } }],
  ['errors', { effect: 'reads', flags: { '--clear': null } }],
  ['eval', { effect: 'acts', needs: ['script'] }],
  ['frame', { effect: 'reads', needs: ['selector'] }],
  ['dialog accept', { effect: 'acts', takes: ['text'] }],
  ['dialog dismiss', { effect: 'reads' }],
  ['dialog status', { effect: 'reads' }],
  ['set viewport', { effect: 'reads', needs: ['number', 'number'] }],
  ['tab list', { effect: 'manages' }],
  ['tab new', { effect: 'manages', takes: ['url'], flags: { '--label': 'word' } }],
  ['tab close', { effect: 'manages', takes: ['word'] }],
  ['tab', { effect: 'manages', takes: ['word'] }],
  ['close', { effect: 'manages' }],
]);

/** Other spellings of verbs and flags. */
export const ALIASES: ReadonlyMap<string, string> = new Map([
  ['goto', 'open'],
  ['navigate', 'open'],
  ['key', 'press'],
  ['scrollinto', 'scrollintoview'],
  ['evaluate', 'eval'],
  ['tabs', 'tab'],
  ['quit', 'close'],
  ['exit', 'close'],
  ['-i', '--interactive'],
  ['-c', '--compact'],
  ['-d', '--depth'],
  ['-s', '--selector'],
  ['-t', '--text'],
  ['-l', '--load'],
  ['snapshot -u', '--urls'],
  ['wait -u', '--url'],
  ['wait -f', '--fn'],
  ['screenshot -f', '--full'],
  ['--full-page', '--full'],
]);

export function usageOf(name: string, { needs = [], takes = [], flags = {} }: Verb): string {
  const show = (kind: Kind): string => (typeof kind === 'string' ? kind.toUpperCase() : kind.join('|'));
  const options = Object.entries(flags).map(([flag, kind]) => (kind ? `${flag} ${show(kind)}` : flag));
  return [name, ...needs.map(show), ...[...takes.map(show), ...options].map((part) => `[${part}]`)].join(' ');
}
