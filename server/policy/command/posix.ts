import { type AndOr, forEachChild, parse, type Command as Simple, type SyntaxNode } from 'unbash';
import { ANY, type Command, construct, type Word } from './command.js';
import { invoke, type Reading, record, type Scope } from './invocation.js';
import { checkLimit, type Spend } from './limits.js';
import { bindLoop } from './loops.js';
import { destinations, HOME, mergePlaces } from './paths.js';
import { expandWord } from './posix-words.js';
import { readRedirects } from './redirects.js';
import { actsByItself, takeNotes } from './side-effects.js';

interface Position extends Scope {
  /** The text that the nodes' offsets refer to. */
  source: string;
  level: number;
}

/** Every command that a line for a POSIX shell may run, in the order in which it is written. */
export function readPosix(line: string, place: string, spend: Spend): Command[] {
  const reading: Reading = {
    commands: [],
    places: [place],
    pushed: [],
    line: { variables: new Set() },
    home: /\bHOME\+?=|(read|for|unset|-\w+)\s+HOME\b/.test(line) ? ANY : HOME,
    spend,
    readScript(source, scope, repeats) {
      spend('substitutions', source.match(/[$<>](\\\n)*\(/g)?.length ?? 0);
      if (repeats) reading.places = mergePlaces(reading.places, [ANY]);
      visit(reading, parse(source), { ...scope, source, level: 0 });
    },
  };
  if (line.includes('CDPATH')) reading.places = [ANY];
  reading.readScript(line, { depth: 0 });
  for (const command of reading.commands) command.line = reading.line;
  return reading.commands;
}

function visit(reading: Reading, node: SyntaxNode, outer: Position): void {
  checkLimit('levels of syntax', outer.level);
  const at = { ...outer, level: outer.level + 1, source: (node.type === 'Script' && node.source) || outer.source };
  const before = reading.places;
  const children = (): void => forEachChild(node, (child) => visit(reading, child, at));
  const text = (): string => at.source.slice(node.pos, node.end);
  const first = reading.commands.length;
  const acts = actsByItself(node);
  if (acts) record(reading, construct(text() || at.source, before, { opaque: acts === 'opaque', wrapper: at.wrapper }));
  if (node.type === 'Script') reading.spend('characters of nested scripts', node.end - node.pos);
  takeNotes(node, at.source, reading.line);

  switch (node.type) {
    case 'Command':
      children();
      visitSimple(reading, node, text(), at);
      break;
    case 'Redirected': {
      const { files, plain } = readRedirects(node.redirects, reading.home);
      if (files.length > 0 || !plain) record(reading, construct(text(), before, { files, wrapper: at.wrapper }));
      children();
      break;
    }
    case 'AndOr':
      visitChain(reading, node, at);
      break;
    case 'Subshell':
    case 'ProcessSubstitution':
      children();
      reading.places = before;
      break;
    case 'Function': {
      // It may be called from anywhere.
      const anywhere = mergePlaces(before, [ANY]);
      reading.places = anywhere;
      children();
      if (reading.places === anywhere) reading.places = before;
      break;
    }
    case 'For':
    case 'ArithmeticFor':
    case 'Select':
    case 'While':
      children();
      // After a `cd`, the next round starts somewhere else.
      if (reading.places.every((place) => before.includes(place))) break;
      reading.places = mergePlaces(reading.places, [ANY]);
      children();
      break;
    default:
      children();
  }
  if (node.type === 'For') bindLoop(node, reading.commands.slice(first), reading.home);
}

function visitSimple(reading: Reading, node: Simple, text: string, scope: Scope): void {
  const { home, places } = reading;
  const assignments = node.prefix.flatMap((each) => (each.type === 'Assignment' ? expandWord(each, home) : []));
  const { stdin, files, plain } = readRedirects(node.redirects, home);
  const command = construct(text, places, { assignments, words: wordsOf(reading, node), files, plain });
  invoke(reading, command, { wrapper: scope.wrapper, depth: scope.depth, stdin });
}

function wordsOf({ home, spend }: Reading, { name, args }: Simple): Word[] {
  return (name ? [name, ...args] : []).flatMap((arg) => {
    const words = expandWord(arg, home);
    if (words.length > 1) spend('characters of nested scripts', words.length * arg.text.length);
    return words;
  });
}

/** A `cd` may fail, so only what follows it by `&&` is sure to run in its directory. */
function visitChain(reading: Reading, { commands, operators }: AndOr, at: Position): void {
  let seen = reading.places;
  for (const [index, node] of commands.entries()) {
    const from = reading.places;
    visit(reading, node, at);
    if (reading.places !== from) seen = mergePlaces(seen, reading.places);
    const words = node.type === 'Command' && node.name?.value === 'cd' ? wordsOf(reading, node) : [];
    if (operators[index] !== '&&') reading.places = seen;
    else if (words.length > 0 && operators[index - 1] !== '||') {
      reading.places = destinations(from, words.slice(1));
    }
  }
}
