import { ReacherError } from '../../../core/errors.js';
import { inFile } from '../../../core/formats/file-text.js';
import { type Directive, directivesOf } from '../../../core/formats/ssh-config.js';
import { matchesHostPattern } from '../../../policy/glob.js';
import { type Described, type Inventory, limitHosts, type Omission, type Related } from './inventory.js';
import { routeIn } from './ssh-arguments.js';

const TAKEN = ['hostname', 'port', 'user', 'proxyjump', 'proxycommand'];
/** As in OpenSSH. */
const MAX_INCLUDE_DEPTH = 16;
const MAX_WORDS = 50_000;

/** What a name has been given so far. As in ssh, the first value of a keyword wins. */
type Options = Map<string, string>;
type Condition = (name: string, options: Options) => boolean;

/** Lines under one Host or Match. In an included file, the conditions around the Include hold too. */
interface Block {
  conditions: Condition[];
  options: [string, string][];
}

export function readSshConfig(text: string, related: Related): Inventory {
  const blocks: Block[] = [];
  const declared: string[][] = [];
  const omissions: Omission[] = [];
  const ignored = new Set<string>();
  let size = 0;

  function read(source: string, around: Condition[], depth: number, file = ''): void {
    let conditions = around;
    blocks.push({ conditions, options: [] });
    for (const directive of directivesOf(source)) {
      const { keyword, words } = directive;
      size += words.length;
      if (size > MAX_WORDS) throw new ReacherError('too_large', `The file has more than ${MAX_WORDS} values; split it`);
      if (keyword === 'host') {
        declared.push(words.map((it) => it.toLowerCase()).filter((it) => !/[*?!]/.test(it)));
        conditions = [...around, (name) => matches(words, name)];
      } else if (keyword === 'match') conditions = [...around, conditionOf(directive, file, omissions)];
      else if (keyword === 'include') for (const pattern of words) include(pattern, conditions, depth + 1);
      else {
        if (TAKEN.includes(keyword)) blocks.at(-1)?.options.push([keyword, words.join(' ')]);
        else ignored.add(keyword);
        continue;
      }
      blocks.push({ conditions, options: [] });
    }
  }

  function include(pattern: string, around: Condition[], depth: number): void {
    if (depth > MAX_INCLUDE_DEPTH) throw new ReacherError('invalid_input', `Include ${pattern} includes itself`);
    const files = related.get(pattern);
    if (!files?.length) {
      const why = files ? 'no file matches it' : 'only the CLI reads other files; paste their text in its place';
      omissions.push({ what: `Include ${pattern}`, why });
    }
    for (const { name, text: included } of files ?? []) {
      try {
        read(included, around, depth, `${name}, `);
      } catch (error) {
        throw inFile(name, error);
      }
    }
  }

  read(text, [], 0);
  const telling = blocks.filter(({ options }) => options.length > 0);

  function describe(name: string): Described {
    const options: Options = new Map();
    for (const block of telling) {
      if (!block.conditions.every((holds) => holds(name, options))) continue;
      for (const [keyword, value] of block.options) if (!options.has(keyword)) options.set(keyword, value);
    }
    const [address, login] = [addressOf(name, options), options.get('user')];
    const problem = problemWith(login);
    return { name, address, login, port: options.get('port'), ...routeIn(options), ...(problem && { problem }) };
  }

  limitHosts(new Set(declared.flat()).size);
  const hosts = distinct(declared, describe, omissions);
  if (ignored.size > 0) {
    const why = 'Reacher has no such settings, and each member logs in with a key of their own';
    omissions.push({ what: [...ignored].slice(0, 30).join(', '), why });
  }
  return { hosts, describe, omissions };
}

/** A Host line often gives several names for one machine, which a rule on one of them would not cover. */
function distinct(declared: string[][], describe: Inventory['describe'], omissions: Omission[]): Described[] {
  const seen = new Set<string>();
  return declared.flatMap((names) => {
    const machines = new Map<string, Described>();
    for (const name of names) {
      if (seen.has(name)) continue;
      seen.add(name);
      const host = describe(name);
      const machine = JSON.stringify({ ...host, name: undefined });
      const first = machines.get(machine);
      if (first) omissions.push({ what: name, why: `it is another name of ${first.name}` });
      else machines.set(machine, host);
    }
    return [...machines.values()];
  });
}

function problemWith(login = ''): string | undefined {
  if (login === 'git') return 'it logs in as git, which has no shell';
  return /%|\$\{/.test(login) ? 'its User depends on who runs ssh' : undefined;
}

function addressOf(name: string, options: Options): string {
  return options.get('hostname')?.replaceAll('%h', name).replaceAll('%%', '%') ?? name;
}

function matches(patterns: readonly string[], text: string): boolean {
  const hits = patterns.filter((it) => matchesHostPattern(it.replace(/^!/, '').toLowerCase(), text.toLowerCase()));
  return hits.length > 0 && hits.every((it) => !it.startsWith('!'));
}

const SUBJECTS = new Map<string, (name: string, options: Options) => string>([
  ['host', addressOf],
  ['originalhost', (name) => name],
  ['user', (_, options) => options.get('user') ?? ''],
]);

function conditionOf({ line, words }: Directive, file: string, omissions: Omission[]): Condition {
  const criteria: Condition[] = [];
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [isNegated, criterion] = [word.startsWith('!'), word.replace(/^!/, '').toLowerCase()];
    const subject = SUBJECTS.get(criterion);
    const patterns = subject && rest.shift()?.split(',');
    if (criterion === 'all') criteria.push(() => !isNegated);
    else if (subject && patterns)
      criteria.push((name, options) => matches(patterns, subject(name, options)) !== isNegated);
    else {
      const why = 'it depends on where and how ssh runs, so its settings are left out';
      omissions.push({ what: `Match ${criterion} (${file}line ${line})`, why });
      return () => false;
    }
  }
  return (name, options) => criteria.every((holds) => holds(name, options));
}
