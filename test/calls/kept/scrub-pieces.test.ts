import { expect, test } from 'vitest';
import { scrubHead, scrubPieces, WINDOW_CHARS } from '../../../server/calls/kept/scrub-pieces.ts';
import { SECRET_REACH, scrubbingWith } from '../../../server/core/secrets.ts';
import { createScrubber } from '../../../server/vault/scrubber.ts';

const [SHORT, LONG] = ['pw1234', 'tok_live_0123456789abcdef'];
const call = scrubbingWith(createScrubber([SHORT, LONG]));

test.each([
  [`a${SHORT}b`, `a${SHORT}b`],
  [`a${SHORT}`, `a${SHORT}`],
  [`${SHORT}b`, `${SHORT}b`],
  [SHORT, '[REDACTED]'],
  [`a${LONG}b`, 'a[REDACTED]b'],
])('%s comes out as %s wherever a window ends in it', async (word, expected) => {
  for (let offset = 0; offset <= word.length; offset++) {
    const text = (' '.repeat(WINDOW_CHARS - SECRET_REACH - offset) + word).padEnd(WINDOW_CHARS + 1);
    let scrubbed = '';
    for await (const piece of scrubPieces([text], (...window) => scrubHead(call, ...window))) scrubbed += piece;
    expect(scrubbed.trim()).toBe(expected);
  }
});

test.each([LONG, LONG.replace('a', '%61')])('%s is found at each edge that the scan of a long text has', (written) => {
  // The text starts with an escape, so that the stretch which is searched for those ends within it.
  for (const edge of [SECRET_REACH, 2 * SECRET_REACH, 32 * 1024]) {
    for (let at = edge - written.length; at <= edge + 4; at++) {
      const before = '%41'.padEnd(at);
      expect(call.scrub(`${before}${written}${' '.repeat(20_000)}`).trimEnd()).toBe(`${before}[REDACTED]`);
    }
  }
});

test('a word that the end of that stretch cuts is not taken for a short secret', () => {
  const text = `${'%41'.padEnd(3 + 2 * SECRET_REACH - SHORT.length)}${SHORT}more`;
  expect(call.scrub(text)).toBe(text);
});
