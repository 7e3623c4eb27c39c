/** A line end, plain or escaped for JSON, after a run of base64: MIME, PEM and GitHub's contents API all wrap it. */
const WRAP = /(\r?\n|(?:\\{1,2}r)?\\{1,2}n)(?<=(?:[\w+/-]|\\[/u]){40}\1) */g;

/** Replaces what `pattern` finds once wrapped lines are joined. The rest of the text keeps its line ends. */
export function replaceAcrossWraps(text: string, pattern: RegExp, markFor: (found: string) => string): string {
  if (text.length <= 40 || text.search(WRAP) < 0) return text;
  const wraps = [...text.matchAll(WRAP)];
  let [passed, removed] = [0, 0];
  function inText(offset: number): number {
    for (let wrap = wraps[passed]; wrap && wrap.index - removed < offset; wrap = wraps[++passed]) {
      removed += wrap[0].length;
    }
    return offset + removed;
  }

  let [replaced, done] = ['', 0];
  for (const found of text.replace(WRAP, '').matchAll(pattern)) {
    replaced += text.slice(done, inText(found.index)) + markFor(found[0]);
    done = inText(found.index + found[0].length);
  }
  return replaced + text.slice(done);
}
