import type { AuditEntry } from '../../core/audit.js';
import { DAY_MS } from '../../core/wall-clock.js';

const MAX_WORDS = 1_000;
const MAX_WORD_CHARS = 40;

/** Scripts that are written without spaces are found character by character. */
const WORD =
  /[a-z0-9]+|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{N}])+/gu;
const NUMBERED = /^([a-z]+)\d+$/;

/** How both a row and a search are cut into words. */
export function wordsOf(text: string): string[] {
  return (text.toLowerCase().match(WORD) ?? []).map((word) => word.slice(0, MAX_WORD_CHARS).toWellFormed());
}

/** A word of a row's target is marked, so that one index serves searches by target and by text. */
export function placeWord(word: string): string {
  return `@${word}`;
}

/** Goes before a row's day, counted from 1970, with which a search reads only one day of a common word's rows. */
export const DAY_MARK = '#';

export function wordsOfEntry(entry: AuditEntry, at: Date): string {
  const { kind, action, member, client, target, tags, rule, detail } = entry;
  const places = withStems(wordsOf(`${target ?? ''} ${tags ?? ''}`));
  const texts = [action, member, client, rule];
  if (kind !== 'chain') collect(detail, texts);
  const others = withStems(wordsOf(texts.join(' '))).slice(0, MAX_WORDS);
  const day = DAY_MARK + Math.floor(at.getTime() / DAY_MS);
  return [day, ...places.map(placeWord), ...new Set([...places, ...others])].join(' ');
}

/** So that `prod` finds `prod2`. */
function withStems(words: string[]): string[] {
  const all = new Set<string>();
  for (const word of words) all.add(word).add(NUMBERED.exec(word)?.[1] ?? word);
  return [...all];
}

function collect(value: unknown, texts: unknown[]): void {
  if (typeof value === 'string' || typeof value === 'number') texts.push(value);
  else if (typeof value === 'object' && value) for (const item of Object.values(value)) collect(item, texts);
}
