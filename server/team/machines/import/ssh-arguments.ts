import { type Described, wordsOf } from './inventory.js';

/** The letters of ssh(1)'s flags that take a value. */
const WITH_VALUE = /^-[46AaCfGgKkMNnqsTtVvXxYy]*([BbcDEeFIiJLlmOoPpQRSWw])(.*)$/s;
const KEYWORDS: Record<string, string> = { J: 'proxyjump', l: 'user', p: 'port', F: 'file', W: 'forward' };

type Route = Pick<Described, 'jump' | 'problem'>;

/** Reads ssh's command line. Options are named as in ssh_config, and as there the first value wins. */
export function readSshArguments(words: readonly string[]): { options: Map<string, string>; operands: string[] } {
  const options = new Map<string, string>();
  const operands: string[] = [];
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, letter, attached] = WITH_VALUE.exec(word) ?? [];
    if (!word.startsWith('-')) operands.push(word);
    if (!letter) continue;
    const given = attached || (rest.shift() ?? '');
    const [, keyword = KEYWORDS[letter] ?? letter, value = given] =
      (letter === 'o' && /^(\w+)[\s=]+(.*)$/s.exec(given)) || [];
    if (!options.has(keyword.toLowerCase())) options.set(keyword.toLowerCase(), value);
  }
  return { options, operands };
}

/** The route that ProxyJump or ProxyCommand gives, whichever came first. */
export function routeIn(options: ReadonlyMap<string, string>): Route {
  const [keyword, value = ''] = [...options].find(([it]) => it === 'proxyjump' || it === 'proxycommand') ?? [];
  if (!keyword) return {};
  return keyword === 'proxyjump' || value.toLowerCase() === 'none' ? { jump: value } : asJump(value);
}

/** `ssh -W %h:%p bastion` and `ssh bastion nc %h %p` are how a jump was written before ProxyJump. */
function asJump(command: string): Route {
  const [program = '', ...words] = wordsOf(command.replace(/^exec\s+/, '').replace(/^(["'])(.*)\1$/s, '$2'));
  const { options, operands } = readSshArguments(words);
  const [bastion, ...remote] = operands;
  const forwards =
    /^\[?%h\]?:%p$/.test(options.get('forward') ?? '') || /^(nc|ncat|netcat) %h %p$/.test(remote.join(' '));
  const isPlain = ['file', 'proxyjump', 'proxycommand'].every((it) => !options.has(it));
  if (!/(^|[\\/])ssh(\.exe)?$/i.test(program) || !bastion || !forwards || !isPlain) {
    return { problem: 'its ProxyCommand is no plain jump, and Reacher runs no program to reach a host' };
  }
  const [user, port] = [options.get('user'), options.get('port')];
  return { jump: `${user && !bastion.includes('@') ? `${user}@` : ''}${bastion}${port ? `:${port}` : ''}` };
}
