import fc from 'fast-check';
import { expect, test } from 'vitest';
import { indexByGlob, matchesGlob, matchesSegments } from '../../server/policy/glob.ts';
import { rule, verdict } from './ssh-action.ts';

const list = (maxLength, ...items) => fc.array(fc.constantFrom(...items), { maxLength, size: 'max' });

test('a path glob agrees with the regular expression that it stands for', () => {
  const PATTERNS = { '**': '(/[^/]*)*', '*': '/[^/]+', 'a*': '/a[^/]*', '*b': '/[^/]*b', a: '/a', '': '/' };
  fc.assert(
    fc.property(list(4, ...Object.keys(PATTERNS)), list(5, 'a', 'ab', 'b', '', '*', '**'), (glob, path) => {
      const pattern = new RegExp(`^${glob.map((segment) => PATTERNS[segment]).join('')}$`);
      expect(matchesSegments(glob, path)).toBe(pattern.test(path.map((segment) => `/${segment}`).join('')));
    }),
  );
});

test('a glob costs at most the product of the lengths', () => {
  fc.assert(
    fc.property(list(30, '**', 'a', 'a'), list(60, 'a'), (stars, path) => {
      const glob = [...stars, 'b'];
      let reads = 0;
      const counted = new Proxy(path, {
        get(items, index) {
          reads += 1;
          return items[index];
        },
      });
      expect(matchesSegments(glob, counted)).toBe(false);
      expect(reads).toBeLessThanOrEqual((glob.length + 1) * (path.length + 1));
    }),
  );
});

test('a host glob has no wildcard but the star, and covers the whole name in any case', () => {
  fc.assert(
    fc.property(list(4, 'a', '.', '-', '*'), list(4, 'a', 'A', '.', '-', '*'), (glob, name) => {
      const pattern = new RegExp(`^${glob.map((char) => (char === '*' ? '.*' : `[${char}]`)).join('')}$`, 'i');
      const [rules, host] = [[rule('allow', { host: glob.join('') })], name.join('')];
      expect(verdict(rules, 'ls', { host })).toBe(pattern.test(host) ? 'allow' : 'deny');
    }),
  );
});

test('an index of globs finds what trying each one finds, in the same order', () => {
  const text = (...items) => list(4, 'a', 'b', 'tag:', '^', '$', ...items).map((parts) => parts.join(''));
  fc.assert(
    fc.property(fc.array(text('*', '*')), fc.array(text(), { maxLength: 3 }), (globs, texts) => {
      const tried = globs.filter((glob) => texts.some((it) => matchesGlob(glob, it)));
      expect(indexByGlob(globs, (glob) => glob)(texts)).toEqual(tried);
    }),
  );
});
