import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createCapture, printed } from '../../../server/reach/ssh/capture.ts';
import { createClixmlDecoder } from '../../../server/reach/ssh/clixml.ts';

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
      const capture = createCapture('stdout', 64);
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
      const capture = createCapture('stdout', 64);
      for (const packet of packets(whole, lengths)) capture.write(packet);
      const { stdout, lossy } = printed(capture.take(true));
      const [head, omitted = '0', tail = ''] = stdout.split(/\n\[… (\d+) bytes omitted …\]\n/);
      const kept = Buffer.byteLength(head + tail);
      expect([whole.startsWith(head), whole.endsWith(tail), lossy]).toEqual([true, true, false]);
      expect(kept + Number(omitted)).toBe(Buffer.byteLength(whole));
      expect(kept).toBeLessThanOrEqual(64);
      expect(kept).toBeGreaterThanOrEqual(Math.min(58, Buffer.byteLength(whole)));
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
