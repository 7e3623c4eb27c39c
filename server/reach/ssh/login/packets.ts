import type { Client, ClientChannel } from 'ssh2';

/** A whole number in SSH's wire format, which like the strings below is that of RFC 4251, section 5. */
export function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

export function strings(...values: (string | Buffer)[]): Buffer {
  return Buffer.concat(values.flatMap((value) => [uint32(Buffer.byteLength(value)), Buffer.from(value)]));
}

/** The parts of ssh2 that it does not publish. This is why its version is pinned. */
interface Protocol {
  _kexinit: Buffer | undefined;
  _kex: { sessionID: Buffer };
  _authsQueue: string[];
  _packetRW: { write: { allocStart: number; alloc(length: number): Buffer; finalize(packet: Buffer): Buffer } };
  _cipher: { encrypt(packet: Buffer): void };
  _handlers: { DEBUG?(protocol: Protocol, display: boolean, text: string): void };
}

export const protocolOf = (client: Client): Protocol => Reflect.get(client, '_protocol');

/**
 * Hears the errors of every channel of a connected client. ssh2 hands a channel over only once its request is granted,
 * and an error before that, such as output after its end, would have no listener and end the process.
 */
export function onChannelError(client: Client, listener: () => void): void {
  const channels: { update(id: number, channel: ClientChannel): void } = Reflect.get(client, '_chanMgr');
  const update = channels.update.bind(channels);
  channels.update = (id, channel) => {
    for (const stream of [channel, channel.stderr]) stream.on('error', listener);
    update(id, channel);
  };
}

/** Sends a message for which ssh2 has no method. While keys are being exchanged, it is dropped. */
export function sendMessage(client: Client, message: Buffer): void {
  const { _kexinit, _packetRW, _cipher } = protocolOf(client);
  if (_kexinit) return;
  const packet = _packetRW.write.alloc(message.length);
  packet.set(message, _packetRW.write.allocStart);
  _cipher.encrypt(_packetRW.write.finalize(packet));
}
