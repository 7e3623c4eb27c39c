import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createScrubber } from '../../server/vault/scrubber.ts';
import { createVault } from '../../server/vault/seal.ts';

describe('scrubbing', () => {
  const secret = fc
    .oneof(fc.string({ minLength: 8, maxLength: 40 }), fc.string({ unit: 'grapheme', minLength: 8 }))
    .map((it) => `k${it}z`);
  const unicodeEscape = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0').toUpperCase()}`;
  const FORMS = {
    plain: (it) => it,
    'URL-encoded': encodeURIComponent,
    'URL-encoded twice': (it) => encodeURIComponent(encodeURIComponent(it)),
    'form-encoded': (it) => String(new URLSearchParams({ a: it })).slice(2),
    'JSON-escaped': (it) => JSON.stringify(it).slice(1, -1).replaceAll('/', '\\/'),
    'JSON-escaped twice': (it) => JSON.stringify(JSON.stringify(it).slice(1, -1)).slice(1, -1),
    'escaped to ASCII': (it) => it.replace(/[^a-z0-9]/gi, unicodeEscape),
    'HTML-escaped': (it) => it.replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`),
  };

  test.each(Object.keys(FORMS))('a %s secret becomes a mark, and its surroundings stay', (form) => {
    fc.assert(
      fc.property(secret, (it) => void expect(createScrubber([it])(`<${FORMS[form](it)}>`)).toBe('<[REDACTED]>')),
    );
  });

  test.each([
    (code) => `%${code.toString(16)}`,
    (code) => `%25${code.toString(16).toUpperCase()}`,
    (code) => `&#${code};`,
    (code) => `&#x00${code.toString(16)};`,
    (code) => `\\u00${code.toString(16)}`,
    (code) => `\\\\u00${code.toString(16)}`,
  ])('so does one with letters and digits escaped (%#)', (spell) => {
    const around = spell(0x41);
    fc.assert(
      fc.property(secret, fc.infiniteStream(fc.boolean()), (it, escapes) => {
        const written = it
          .replaceAll('\\', '\\\\')
          .replace(/[a-z0-9]/gi, (char) => (escapes.next().value ? spell(char.charCodeAt(0)) : char));
        expect(createScrubber([it])(`${around}<${written}>${around}`)).toBe(`${around}<[REDACTED]>${around}`);
      }),
    );
  });

  test.each(['base64', 'base64url'])('a secret cannot be decoded from %s at any alignment', (encoding) => {
    fc.assert(
      fc.property(secret, fc.string(), fc.string(), (it, before, after) => {
        const encoded = Buffer.from(before + it + after).toString(encoding);
        const pieces = createScrubber([it])(encoded).split('[REDACTED]');
        const surroundings = (Buffer.byteLength(before + after) * 4) / 3;
        expect(pieces.length).toBeGreaterThan(1);
        expect(pieces.join('').length).toBeLessThanOrEqual(surroundings + 5);
      }),
    );
  });

  test.each(['\n', '\r\n', '\n    ', '\\n', '\\r\\n'])('nor from base64 in lines that end in %j', (end) => {
    const wrapped = (text, width) =>
      Buffer.from(text)
        .toString('base64')
        .match(new RegExp(`.{1,${width}}`, 'g'));
    const padding = fc.nat(120).map((length) => 'x'.repeat(length + 60));
    fc.assert(
      fc.property(secret, padding, padding, fc.constantFrom(60, 64, 76), (it, before, after, width) => {
        const lines = wrapped(before + it + after, width);
        const scrub = createScrubber([it]);
        const scrubbed = scrub(lines.join(end));
        expect(scrubbed.replaceAll(end, '')).toBe(scrub(lines.join('')));
        expect(scrubbed.startsWith(lines[0] + end)).toBe(true);
      }),
      { numRuns: 60 },
    );
  });

  test.each([
    ['a s3cret9, "s3cret9"', 'a #, "#"'],
    ['as3cret9 s3cret90', 'as3cret9 s3cret90'],
    ['a\\ns3cret9 a%3Ds3cret9 \x1b[31ms3cret9', 'a\\n# a%3D# \x1b[31m#'],
    ['-p\0s3cret9\0next', '-p\0#\0next'],
  ])('a short secret is found only as a whole word in %j', (text, scrubbed) => {
    expect(createScrubber(['s3cret9'])(text)).toBe(scrubbed.replaceAll('#', '[REDACTED]'));
  });

  test('each of a thousand secrets is found, also where they overlap', () => {
    const secrets = Array.from({ length: 1_000 }, () => randomBytes(18).toString('base64'));
    expect(createScrubber(secrets)(secrets.join('\n'))).toBe(secrets.map(() => '[REDACTED]').join('\n'));
    expect(createScrubber(['0123456789abcdefgh', 'cdefghijklmnopqrst'])('0123456789abcdefghijklmnopqrst')).toBe(
      '[REDACTED]',
    );
  });

  test('a very long secret is found', () => {
    const long = randomBytes(12_000).toString('base64');
    expect(createScrubber([long])(`<${long}>`)).toMatch(/^<(\[REDACTED\])+>$/);
  });

  test('text without the secret is unchanged', () => {
    const scrub = createScrubber(['ghp_16C7e42F292c6912E7710c838347Ae178B4a']);
    fc.assert(fc.property(fc.string({ unit: 'binary' }), (text) => scrub(text) === text));
  });
});

test('sealed data opens only with its key and binding, and unchanged', () => {
  const vault = createVault(randomBytes(32));
  const sealed = vault.seal('secret', ['a', 'b']);
  expect(vault.open(sealed, ['a', 'b']).toString()).toBe('secret');
  expect(() => vault.open(sealed, ['ab'])).toThrow();
  expect(() => createVault(randomBytes(32)).open(sealed, ['a', 'b'])).toThrow();
  for (const index of sealed.keys())
    expect(() => vault.open(sealed.with(index, sealed[index] ^ 1), ['a', 'b'])).toThrow();
});

test('a token that is cut short, at either end, shows less than half of itself', () => {
  const token = '4eec3cfe2ff47774b66e568206e6f4b54ad52f57';
  const scrub = createScrubber([`ada:${token}`]);
  for (let cut = 0; cut <= token.length; cut++) {
    for (const part of [token.slice(0, cut), token.slice(cut)]) {
      expect(scrub(part).replaceAll('[REDACTED]', '').length).toBeLessThan(token.length / 2);
    }
  }
  const shared = 'eyJhbGciOiJSUzI1NiIsInR5cCI6IkpXVCJ9 https://hooks.example.com/services/T0123456789/B01';
  const others = [`${shared.split(' ')[0]}.e30.${token}`, `${shared.split(' ')[1]}/${token}`];
  expect(createScrubber(others)(shared)).toBe(shared);
});

test('ordinary text that is half of a wordy secret stays', () => {
  const text = 'my-company-production and production-database-2024';
  expect(createScrubber(['my-company-production-database-2024'])(text)).toBe(text);
});
