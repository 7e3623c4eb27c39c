/** Something in a text that keeps a secret's characters from standing side by side. */
export interface Disguise {
  found: RegExp;
  /** What one occurrence stands for. */
  read(found: string): string;
}

/** A line end, plain or escaped for JSON, after a run of base64: MIME, PEM and GitHub's contents API all wrap it. */
export const WRAPS: Disguise = {
  found: /(\r?\n|(?:\\{1,2}r)?\\{1,2}n)(?<=(?:[\w+/-]|\\[/u]){40}\1) */g,
  read: () => '',
};

const HEX = '(?:3\\d|[46][1-9a-fA-F]|[57][\\daA])';
const DECIMAL = '(?:4[89]|5[0-7]|6[5-9]|[78]\\d|9[07-9]|1[01]\\d|12[0-2])';

/** Few encoders escape a letter or digit, and a pattern that allowed for it at each one would slow every scrub. */
export const ESCAPED_LETTERS: Disguise = {
  found: new RegExp(`%(?:25)?${HEX}|\\\\{1,2}u00${HEX}|&#(?:[xX]0*${HEX}|0*${DECIMAL});`, 'g'),
  read: (found) =>
    String.fromCharCode(
      /^&#\d/.test(found) ? Number(found.slice(2, -1)) : Number.parseInt(found.replace(';', '').slice(-2), 16),
    ),
};

/** Replaces what `pattern` finds once a disguise is taken off. The rest of the text keeps it. */
export function replaceUnder(
  disguise: Disguise,
  text: string,
  pattern: RegExp,
  markFor: (found: string) => string,
): string {
  if (text.search(disguise.found) < 0) return text;
  const places = text.matchAll(disguise.found);
  let [place, removed] = [places.next().value, 0];
  function inText(offset: number): number {
    for (; place && place.index - removed < offset; place = places.next().value) {
      removed += place[0].length - disguise.read(place[0]).length;
    }
    return offset + removed;
  }

  let [replaced, done] = ['', 0];
  for (const found of text.replace(disguise.found, disguise.read).matchAll(pattern)) {
    replaced += text.slice(done, inText(found.index)) + markFor(found[0]);
    done = inText(found.index + found[0].length);
  }
  return replaced + text.slice(done);
}
