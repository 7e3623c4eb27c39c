import type { Algorithms, ServerHostKeyAlgorithm } from 'ssh2';
import type { HostKey } from '../../../core/host.js';
import type { Machine } from '../machines.js';

const HOST_KEY_ALGORITHMS: readonly ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
  'ssh-rsa',
];

/** They come after the current ones, so that a server which has one of those uses it. */
const after = <Name>(...append: Name[]): Record<'append' | 'prepend' | 'remove', Name[]> => ({
  append,
  prepend: [],
  remove: [],
});

const LEGACY: Algorithms = {
  kex: after('diffie-hellman-group14-sha1', 'diffie-hellman-group-exchange-sha1', 'diffie-hellman-group1-sha1'),
  cipher: after('aes256-cbc', 'aes192-cbc', 'aes128-cbc', '3des-cbc'),
  hmac: after('hmac-sha1-96', 'hmac-md5', 'hmac-md5-96'),
};

/** What is offered to a machine. It has several keys, and must show the kind that is pinned. */
export function algorithmsFor({ legacyAlgorithms }: Machine, pin: HostKey | undefined): Algorithms {
  const kinds = legacyAlgorithms ? [...HOST_KEY_ALGORITHMS, 'ssh-dss' as const] : HOST_KEY_ALGORITHMS;
  const isPinned = (name: string): boolean =>
    name === pin?.type || (pin?.type === 'ssh-rsa' && name.startsWith('rsa-'));
  const serverHostKey = [...kinds.filter(isPinned), ...kinds.filter((name) => !isPinned(name))];
  return { ...(legacyAlgorithms && LEGACY), serverHostKey };
}
