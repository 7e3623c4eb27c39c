import { expect, test } from 'vitest';
import { openCall } from '../../server/calls/open-call.ts';
import { createScrubber } from '../../server/vault/scrubber.ts';

const SECRET = 'Zk3j9Qp2LmX8vB7n';
const DUMPS = {
  xxd: [
    '00000000: 6162 6364 6566 6768 696a 6b6c 6d6e 6f0a  abcdefghijklmno.',
    '00000010: 2020 2020 2020 2020 543d 5a6b 336a 3951          T=Zk3j9Q',
    '00000020: 7032 4c6d 5838 7642 376e 0d0a 6162 6364  p2LmX8vB7n..abcd',
    '00000030: 650a                                     e.',
  ],
  'hexdump -C': [
    '00000000  61 62 63 64 65 66 67 68  69 6a 6b 6c 6d 6e 6f 0a  |abcdefghijklmno.|',
    '00000010  20 20 20 20 20 20 20 20  54 3d 5a 6b 33 6a 39 51  |        T=Zk3j9Q|',
    '00000020  70 32 4c 6d 58 38 76 42  37 6e 0d 0a 61 62 63 64  |p2LmX8vB7n..abcd|',
    '00000030  65 0a                                             |e.|',
  ],
  'od -c': [
    '0000000   a   b   c   d   e   f   g   h   i   j   k   l   m   n   o  \\n',
    '0000020                                   T   =   Z   k   3   j   9   Q',
    '0000040   p   2   L   m   X   8   v   B   7   n  \\r  \\n   a   b   c   d',
    '0000060   e  \\n',
  ],
};

function scrubbed(command, text, secret) {
  const call = openCall({ member: { id: 'ada' } }, {}, { budget: { holding: () => ({ close() {} }) } });
  call.cleared = [{ kind: 'ssh', command, writes: false }];
  call.conceal(createScrubber([secret]));
  call.close();
  return call.scrub(text);
}

test.each(Object.entries(DUMPS))('the rows of %s that hold a secret are hidden, and no others', (command, rows) => {
  const dump = rows.join('\n');
  expect(scrubbed(`${command} app.conf`, dump, SECRET).split('\n')).toEqual([
    rows[0],
    '[REDACTED]',
    '[REDACTED]',
    rows[3],
  ]);
  expect(scrubbed(`${command} app.conf`, dump, 'another-secret-0123')).toBe(dump);
});
