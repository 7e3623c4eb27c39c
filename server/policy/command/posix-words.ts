import type { CommandArgument, HereDoc, WordPart } from 'unbash';
import { ANY, literal, unknown, WILD, type Word } from './command.js';
import { HOME } from './paths.js';

const MAX_BRACE_WORDS = 64;

/**
 * The words that the shell makes of one argument: more than one where it has braces. `home` is the shape of `~` and
 * `$HOME`.
 */
export function expandWord(node: CommandArgument, home: string): Word[] {
  if (node.type === 'Assignment') {
    const value = node.value.type === 'Word' ? expandWord(node.value, home) : [];
    const word = concat([literal(`${node.name}=`), ...(value.length === 1 ? value : [unknown('(…)', false)])]);
    return [{ ...word, splits: false }];
  }
  let words = [literal('')];
  let shared = node.parts ? [] : [literal(node.value)];
  for (const part of node.parts ?? []) {
    const choices = part.type === 'BraceExpansion' ? braceChoices(part.text) : [partOf(part, false, home)];
    if (words.length * choices.length > MAX_BRACE_WORDS) return [unknown(node.value, true)];
    if (choices.length === 1) shared.push(...choices);
    else [words, shared] = [product(product(words, [concat(shared)]), choices), []];
  }
  words = product(words, [concat(shared)]);
  // Braces leave no word for an empty choice, so `{,reboot}` runs reboot.
  if (words.length > 1) words = words.filter(({ shape }) => shape !== '');
  return words.map((word) => withHome(withLastJob(word), home));
}

function product(heads: readonly Word[], tails: readonly Word[]): Word[] {
  return heads.flatMap((head) => tails.map((tail) => concat([head, tail])));
}

/** What a here-document feeds to its command. */
export function hereDocText({ body, delimiter }: HereDoc): Word {
  if (delimiter?.quoted) return literal(body.text);
  if (body.parts) return concat(body.parts.map((part) => partOf(part, true, ANY)));
  return literal(body.text.replace(/\\([$`\\])|\\\n/g, '$1'));
}

export function concat(words: readonly Word[], separator = ''): Word {
  return {
    text: words.map(({ text }) => text).join(separator),
    shape: words.map(({ shape }) => shape).join(separator),
    splits: words.some(({ splits }) => splits),
  };
}

function partOf(part: WordPart, quoted: boolean, home: string): Word {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return literal(part.value);
    case 'DoubleQuoted':
    case 'LocaleString':
      return concat(part.parts.map((child) => partOf(child, true, home)));
    case 'Glob':
    case 'ExtendedGlob':
      return /[$`]/.test(part.text) ? unknown(part.text, true) : { text: part.text, shape: WILD, splits: false };
    case 'ArithmeticExpansion':
      return { text: part.text, shape: WILD, splits: false };
    case 'ProcessSubstitution':
      return { text: part.text, shape: '/dev/fd/63', splits: false };
    default:
      if (home === HOME && /^\$(HOME|\{HOME\})$/.test(part.text)) return { ...literal(part.text), shape: HOME };
      if (/^\$[$?#!]$/.test(part.text)) return { text: part.text, shape: WILD, splits: false };
      // "$@" and "${list[@]}" are several words in spite of the quotes.
      return unknown(part.text, !quoted || (part.type !== 'CommandExpansion' && part.text.includes('@')));
  }
}

function braceChoices(text: string): Word[] {
  const inner = text.slice(1, -1);
  if (/^\w+\.\.\w+(\.\.\d+)?$/.test(inner)) return [{ text, shape: WILD, splits: false }];
  if (!inner.includes(',') || /[{}$`'"\\[(]/.test(inner)) return [unknown(text, true)];
  return inner.split(',').map((choice) => ({ text: choice, shape: choice.replace(/[*?]/g, WILD), splits: false }));
}

/** `$!` is a number or nothing, and so `$!/etc` and `$!..` may lead anywhere. */
function withLastJob(word: Word): Word {
  return word.text !== '$!' && word.text.includes('$!') ? { ...word, shape: word.shape.replaceAll(WILD, ANY) } : word;
}

/** `~+`, `~-` and `~1` stand for directories that the shell has been in. */
function withHome(word: Word, home: string): Word {
  if (!word.shape.startsWith('~') || (home === HOME && !/^~[+\d-]/.test(word.shape))) return word;
  return { ...word, shape: word.shape.replace(/^[^/]*/, ANY) };
}
