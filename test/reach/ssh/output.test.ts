import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createPool } from '../../../server/calls/budget/pool.ts';
import { createCapture, printed } from '../../../server/reach/ssh/capture.ts';
import { createClixmlDecoder } from '../../../server/reach/ssh/clixml.ts';
import { createSplitter } from '../../../server/reach/ssh/spool/shell.ts';

function keeping(keptBytes, total = Infinity) {
  const allowance = createPool({ total, perMember: 0 })({ total, perMember: total });
  return { keptBytes, share: () => allowance('member') };
}

const text = fc.string({ unit: 'grapheme', maxLength: 120, size: 'max' });
const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });

function* packets(whole, lengths) {
  const bytes = Buffer.from(whole);
  for (let at = 0, i = 0; at < bytes.length; at += lengths[i++ % lengths.length]) {
    yield bytes.subarray(at, at + lengths[i % lengths.length]);
  }
}

test('output that is read as it arrives is the whole text, wherever the packets end', () => {
  fc.assert(
    fc.property(text, sizes, (whole, lengths) => {
      const capture = createCapture('stdout', keeping(64));
      let read = '';
      for (const packet of packets(whole, lengths)) {
        capture.write(packet);
        read += printed(capture.take(false)).stdout;
      }
      expect(read + printed(capture.take(true)).stdout).toBe(whole);
    }),
  );
});

test('output over the cap is its head and tail in whole characters, and the mark counts the rest', () => {
  fc.assert(
    fc.property(text, sizes, (whole, lengths) => {
      const capture = createCapture('stdout', keeping(64));
      for (const packet of packets(whole, lengths)) capture.write(packet);
      const { stdout, lossy } = printed(capture.take(true));
      const [head, omitted = '0', tail = ''] = stdout.split(/\n\[… (\d+) bytes omitted …\]\n/);
      const kept = Buffer.byteLength(head + tail);
      expect([whole.startsWith(head), whole.endsWith(tail), lossy]).toEqual([true, true, false]);
      expect(kept + Number(omitted)).toBe(Buffer.byteLength(whole));
      expect(kept).toBeLessThanOrEqual(64);
      if (!/[!-~]{4}/.test(whole)) expect(kept).toBeGreaterThanOrEqual(Math.min(58, Buffer.byteLength(whole)));
    }),
  );
});

test('a gap leaves no part of a word that it cuts, since that may be a secret', () => {
  const capture = createCapture('stdout', keeping(32));
  capture.write(Buffer.from(`key sk_live_0123456789 ${'. '.repeat(50)}sk_live_0123456789 end`));
  expect(printed(capture.take(true))).toMatchObject({ stdout: 'key \n[… 137 bytes omitted …]\n end', omitted: 137 });
});

test('reports that overlap or leave a gap give each byte once, and count the rest', () => {
  const capture = createCapture('stdout', keeping(64), 10);
  capture.writeAt(5, Buffer.from('56789a b '));
  capture.writeAt(12, Buffer.from('b c '));
  expect(printed(capture.take(false))).toMatchObject({ stdout: 'a b c ', omitted: 0 });
  capture.writeAt(100, Buffer.from('z\n'));
  expect(printed(capture.take(false))).toMatchObject({ stdout: '\n[… 84 bytes omitted …]\nz\n', omitted: 84 });
});

test('a word that has only partly arrived waits for its end, so that no secret is shown in halves', () => {
  const capture = createCapture('stdout', keeping(4_096));
  const read = (text) => {
    capture.write(Buffer.from(text));
    return printed(capture.take(false)).stdout;
  };
  expect([read('key sk_li'), read('ve_1\nPassword:')]).toEqual(['key ', 'sk_live_1\nPassword:']);
});

test("a shell's messages are told from output wherever the packets end", () => {
  fc.assert(
    fc.property(text, sizes, (whole, lengths) => {
      const heard = [];
      const split = createSplitter('\nMARK ', (words) => {
        const bytes = [];
        heard.push([words, bytes]);
        return (more) => bytes.push(...more);
      });
      for (const packet of packets(`motd\nMARK stdout 0\n${whole}\nMARK done\n`, lengths)) split(packet);
      expect(heard.map(([words, bytes]) => [...words, String(Buffer.from(bytes))])).toEqual([
        ['stdout', '0', whole],
        ['done', ''],
      ]);
    }),
  );
});

test.each([
  ['#<not xml> <Objs a="b"> 你好', '#<not xml> <Objs a="b"> 你好'],
  ['#< CLI', '#< CLI'],
  [
    '#< CLIXML\r\nnative <O\n<Objs Version="1.1.0.1"><Obj S="progress" RefId="0"><S N="a">hidden</S></Obj>' +
      '<S S="Error">a &lt;b&gt; &amp;lt; 你好 _xD83D__xDE00_ _x005F_x0041__x000D__x000A_</S>' +
      '<S S="warning">careful</S></Objs>after',
    'native <O\na <b> &lt; 你好 😀 _x0041_\r\nWARNING: careful\nafter',
  ],
])("PowerShell's stderr reads the same wherever the packets end (%#)", (sent, expected) => {
  fc.assert(
    fc.property(sizes, (lengths) => {
      const decoder = createClixmlDecoder();
      const decoded = [...packets(sent, lengths)].map(decoder.write);
      expect(Buffer.concat([...decoded, decoder.end()]).toString()).toBe(expected);
    }),
  );
});

test('floods share an allowance: each keeps its true ends, counts the rest, and has all its room again later', () => {
  const MB = 2 ** 20;
  const whole = Buffer.from(Uint32Array.from({ length: MB / 2 }, (_, i) => i).buffer);
  const shared = keeping(2 * MB, 4 * MB);
  function flood(captures) {
    for (let at = 0; at < whole.length; at += 30_000)
      for (const it of captures) it.write(whole.subarray(at, at + 30_000));
    return captures.map((it) => it.take(true));
  }
  const sizeOf = (pieces) => pieces.reduce((sum, { bytes }) => sum + bytes.length, 0);
  const all = flood(Array.from({ length: 20 }, () => createCapture('stdout', shared)));
  expect(sizeOf(all.flat())).toBeLessThan(4 * MB);
  for (const pieces of all) {
    expect([pieces[0].at, pieces.at(-1).at + pieces.at(-1).bytes.length]).toEqual([0, whole.length]);
    expect(sizeOf(pieces)).toBeGreaterThanOrEqual(64 * 1024);
    expect(pieces.every(({ at, bytes }) => whole.subarray(at, at + bytes.length).equals(bytes))).toBe(true);
  }
  const abandoned = createCapture('stdout', shared);
  abandoned.write(whole);
  abandoned.close();
  expect(sizeOf(flood([createCapture('stdout', shared)])[0])).toBe(whole.length);
});
