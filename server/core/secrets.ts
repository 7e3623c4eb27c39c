/** What stands in place of a secret. */
export const REDACTED = '[REDACTED]';

/** A shorter secret could be part of an unrelated word or number, so it is replaced only as a whole word. */
export const SHORT_SECRET_CHARS = 16;

/** A long secret is found in pieces of 256 characters, and none of those is longer than this in any disguise. */
export const SECRET_REACH = 8 * 1024;

/** Where something lies in a text, without its end. */
export type Span = [start: number, end: number];

export interface Scrubbing {
  /** Replaces the known secrets and all that was concealed. Once a call runs, each mark counts in its `redacted`. */
  scrub(text: string): string;
  /** The same for a text that is not shown as it stands, so that its marks do not count. */
  scrubQuietly(text: string): string;
  /** Whether `scrub` would replace anything. It counts nothing. */
  holdsSecret(text: string): boolean;
}

/** For work outside a call, which keeps no count of marks. */
export function scrubbingWith(scrub: Scrubbing['scrub']): Scrubbing {
  return { scrub, scrubQuietly: scrub, holdsSecret: (text) => scrub(text) !== text };
}

/** Whether a secret may as well be an ordinary word or number. Only a call that sent it is scrubbed of it. */
export function isWordLike(secret: string): boolean {
  return secret.length < SHORT_SECRET_CHARS && /^(?:\p{L}+|\d+|.{0,3})$/u.test(secret);
}

/** What to tell someone who has just stored these secrets, if anything. */
export function warningAbout(secrets: readonly string[]): string | undefined {
  if (!secrets.some(isWordLike)) return undefined;
  return (
    'This secret could be an ordinary word or number, so it is hidden only in calls that send it. ' +
    `Use ${SHORT_SECRET_CHARS} characters or more, or mix letters and digits.`
  );
}

/** The spans in order, with those that overlap made one. */
export function mergeSpans(spans: Span[]): Span[] {
  const merged: Span[] = [];
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}

/** Puts a mark in place of each span. */
export function markSpans(text: string, spans: Span[]): string {
  if (spans.length === 0) return text;
  let [marked, done] = ['', 0];
  for (const [start, end] of mergeSpans(spans)) {
    // In UTF-16 the mark is UTF-16 too, or all that follows it would be off by a byte.
    marked += text.slice(done, start) + (text.slice(start, end).includes('\0') ? [...REDACTED].join('\0') : REDACTED);
    done = end;
  }
  return marked + text.slice(done);
}

/** How many marks `scrubbed` has that `text` had not. */
export function marksAdded(text: string, scrubbed: string): number {
  const count = (it: string): number => it.replaceAll('\0', '').split(REDACTED).length - 1;
  return scrubbed === text ? 0 : Math.max(1, count(scrubbed) - count(text));
}
