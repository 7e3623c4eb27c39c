import type { AuditEntry } from '../../core/audit.js';
import { DAY_MS } from '../../core/wall-clock.js';

const MAX_WORDS = 1_000;
const MAX_WORD_CHARS = 40;

/** Scripts that are written without spaces are found character by character. */
const WORD =
  /[a-z0-9]+|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{N}])+/gu;
const STEM = /^[a-z]+(?=\d+$)/;

/** How both a row and a search are cut into words. */
export function wordsOf(text: string): string[] {
  const words = text.toLowerCase().match(WORD) ?? [];
  return words.map((word) => (word.length > MAX_WORD_CHARS ? word.slice(0, MAX_WORD_CHARS).toWellFormed() : word));
}

/** A word of a row's target is marked, so that one index serves searches by target and by text. */
export function placeWord(word: string): string {
  return `@${word}`;
}

/** Goes before a row's day, counted from 1970, with which a search reads only one day of a common word's rows. */
export const DAY_MARK = '#';

export function wordsOfEntry(entry: AuditEntry, at: Date): string {
  const { kind, action, member, client, target, tags, rule, detail } = entry;
  const words = new Set<string>();
  addWords(words, `${target ?? ''} ${tags ?? ''}`);
  const places = Array.from(words, placeWord);
  const texts = [action, member, client, rule];
  if (kind !== 'chain') collect(detail, texts);
  addWords(words, texts.join(' '), words.size + MAX_WORDS);
  return [DAY_MARK + Math.floor(at.getTime() / DAY_MS), ...places, ...words].join(' ');
}

/** Each word comes with its stem, so that `prod` finds `prod2`. */
function addWords(words: Set<string>, text: string, limit = Infinity): void {
  for (const word of wordsOf(text)) {
    if (words.size >= limit) return;
    if (words.has(word)) continue;
    words.add(word);
    const [stem] = STEM.exec(word) ?? [];
    if (stem) words.add(stem);
  }
}

function collect(value: unknown, texts: unknown[]): void {
  if (typeof value === 'string' || typeof value === 'number') texts.push(value);
  else if (typeof value === 'object' && value) for (const item of Object.values(value)) collect(item, texts);
}
