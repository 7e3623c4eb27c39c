import { expect, test } from 'vitest';
import { Sentence } from '../../server/console/display.tsx';
import { plainly } from '../../server/console/forms/mistakes.ts';
import { textOf } from '../support/html-form.ts';

test.each([
  ['Nobody may run `git push`, which covers `git push -f`', ['git push', 'git push -f']],
  ['`cat`, `ls` or `tail` (`-f`)', ['cat', 'ls', 'tail', '-f']],
  ['No rule allows `echo `date` x` on web', ['echo `date` x']],
  ["No rule allows `echo '`x'` on web", ["echo '`x'"]],
  ['No rule allows `echo "a\nb"` on web', ['echo "a↵b"']],
])('%j shows each command whole', (text, commands) => {
  const codes = [...String(Sentence({ text })).matchAll(/<code>(.*?)<\/code>/gs)];
  expect(codes.map(([, code]) => textOf(code))).toEqual(commands);
});

test.each([
  ['An admin can run: reacher connection edit a --scope S', 'An admin can change that under Connections.'],
  ['An admin can set one with: reacher host edit a --login USER', 'An admin can set one under Hosts.'],
  ['An admin can accept it in the console, or with: reacher host accept a b', 'An admin can accept it in the console.'],
  ['On the server itself, run: reacher member reset a', 'On the server itself, run: reacher member reset a'],
])('the hint %j names a page if one can do it', (hint, words) => {
  expect(plainly('It failed', hint)).toBe(`It failed. ${words}`);
});
