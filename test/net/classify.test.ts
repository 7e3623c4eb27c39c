import fc from 'fast-check';
import { expect, test } from 'vitest';
import { classify } from '../../server/net/classify.ts';

const CLASSES = {
  public: ['8.8.8.8', '172.32.0.1', '100.128.0.1', '2606:4700::1111', '::ffff:8.8.8.8'],
  private: [
    '127.0.0.1',
    '127.1',
    '0x7f000001',
    '2130706433',
    '::1',
    '10.0.0.1',
    '172.16.0.1',
    '192.168.1.1',
    '100.64.0.1',
    '198.18.0.1',
    'fd7a:115c:a1e0::1',
    'fec0::1',
  ],
  forbidden: [
    '169.254.169.254',
    '168.63.129.16',
    '100.100.100.200',
    '192.0.0.192',
    '0.0.0.0',
    '::',
    '::7f00:1',
    'fe80::1%eth0',
    'fd00:ec2::254',
    '224.0.0.1',
    '255.255.255.255',
    'not an address',
    '',
  ],
};

test.each(Object.entries(CLASSES).flatMap(([kind, addresses]) => addresses.map((address) => [address, kind])))(
  '%j is %s',
  (address, kind) => {
    expect(classify(address)).toBe(kind);
  },
);

const byte = fc.nat(255);
const ipv4 = fc.tuple(
  fc.oneof(byte, fc.constantFrom(0, 10, 100, 127, 169, 172, 192)),
  fc.oneof(byte, fc.constantFrom(16, 64, 168, 254)),
  byte,
  byte,
);

test('an IPv4 address has one class, however it is spelt or embedded in IPv6', () => {
  fc.assert(
    fc.property(ipv4, (bytes) => {
      const hex = Buffer.from(bytes).toString('hex');
      const groups = `${hex.slice(0, 4)}:${hex.slice(4)}`;
      const spellings = [
        `0x${hex}`,
        `::ffff:${bytes.join('.')}`,
        `::ffff:${groups}`,
        `64:ff9b::${groups}`,
        `2002:${groups}::1`,
      ];
      for (const spelling of spellings) expect(classify(spelling), spelling).toBe(classify(bytes.join('.')));
    }),
  );
});

test('nothing in a private or link-local range is public', () => {
  fc.assert(
    fc.property(byte, byte, byte, (a, b, c) => {
      for (const start of [`10.${a}`, `127.${a}`, `172.${16 + (a % 16)}`, '192.168', `100.${64 + (a % 64)}`]) {
        expect(classify(`${start}.${b}.${c}`)).not.toBe('public');
      }
      expect(classify(`169.254.${b}.${c}`)).toBe('forbidden');
    }),
  );
});
