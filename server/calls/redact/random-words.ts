import type { Span } from '../../core/secrets.js';
import { isIdName } from './names.js';

const MIN_CHARS = 20;
const MIN_RANDOM_CHARS = 14;
/** Ids in one letter case are common, and nearly all are shorter than this. */
const MIN_SINGLE_CASE_CHARS = 30;
const WORD = /[\w+/-]{20,}/g;

/** Digests, public keys, and the prefixed ids of Stripe, OpenAI, Anthropic and GitHub. */
const ID_START =
  /^(?:sha\d{1,3}-|AAAA[BCE]|(?:pi|ch|cus|sub|in|evt|price|prod|pm|re|acct|txn|seti|si|po|req|msg|run|asst|thread|file|chatcmpl|org|proj|user|PR|I|IC|R|U|PVT[A-Z]{0,3})[_-])/;
const ID_IN_PATH = /(?:\/(?:d|files|folders|spreadsheets|documents|channel)|^\/nix\/store)\//;
const NAME_BEFORE = /([\w-]{1,40})["']?(?:[=:] ?| )["']?$/;
/** What words, abbreviations and numbers in a name look like. Chance makes few such runs. */
const READABLE = /[A-Z]?(?=[a-z]{0,2}[aeiouy]|(?<=[AEIOU]))[a-z]{3,}|[A-Z]{3,5}(?![a-z])|\d{4,}/g;

/**
 * Long words that look random and are no hash or id. Base64 of text is not random, and a command may hide in it, so
 * it stays unless `holdsSecret` says otherwise of that text.
 */
export function randomWords(text: string, holdsSecret: (decoded: string) => boolean): Span[] {
  const spans: Span[] = [];
  if (text.search(WORD) < 0) return spans;
  for (const { index, 0: word } of text.matchAll(WORD)) {
    const span = randomPart(word);
    if (!span || [word, ...word.split('/')].some((it) => it.length >= MIN_CHARS && ID_START.test(it))) continue;
    const name = NAME_BEFORE.exec(text.slice(Math.max(0, index - 48), index))?.[1] ?? '';
    if (ID_IN_PATH.test(word.slice(0, span[0] + 20)) || name === 'h1' || isIdName(name)) continue;
    const decoded = Buffer.from(word, 'base64').toString('latin1').replaceAll('\0', '');
    if (!/^[\t\n\r -~]+$/.test(decoded)) spans.push([index + span[0], index + span[1]]);
    else if (/^[^\s:]+:\S+\n?$/.test(decoded) || holdsSecret(decoded)) spans.push([index, index + word.length]);
  }
  return spans;
}

/** A word's random segments, with those beside them up to the next plain word, so that a path before them stays. */
function randomPart(word: string): Span | undefined {
  const segments = [...word.matchAll(/[a-z\d]+/gi)];
  const random = segments.filter(([it]) => isRandom(it));
  if (random.reduce((sum, [it]) => sum + it.length, 0) < MIN_RANDOM_CHARS) return undefined;
  const [from, to] = [random[0]?.index ?? 0, random.at(-1)?.index ?? 0];
  const plain = segments.filter(([it]) => /^(?:[A-Z]?[a-z]{3,}|[A-Z]{4,}|v\d)$/.test(it));
  const before = plain.findLast(({ index }) => index < from);
  const after = plain.find(({ index }) => index > to);
  const span: Span = [before ? before.index + before[0].length + 1 : 0, after ? after.index - 1 : word.length];
  return span[1] - span[0] >= MIN_CHARS ? span : undefined;
}

function isRandom(segment: string): boolean {
  if (/^(?:0x[\da-fA-F]+|[\da-f]+|[\dA-F]+|[A-Z]+|[a-z]+)$/.test(segment)) return false;
  if (!/[a-z]/.test(segment) || !/[A-Z]/.test(segment)) return segment.length >= MIN_SINGLE_CASE_CHARS;
  return (segment.match(READABLE)?.join('').length ?? 0) < 0.72 * segment.length;
}
