import { createHmac } from 'node:crypto';

/** An authenticator app, given the key that an enrolment page shows. `code(1)` is the next time step's. */
export function authenticator(html) {
  const [, key] = /secret=([A-Z2-7]{32,})/.exec(html);
  const value = [...key].reduce(
    (sum, char) => sum * 32n + BigInt('ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'.indexOf(char)),
    0n,
  );
  const hex = value.toString(16).padStart((key.length * 5) / 4, '0');
  return {
    key,
    hex,
    code(ahead = 0) {
      const step = (Math.floor(Date.now() / 30_000) + ahead).toString(16).padStart(16, '0');
      const mac = createHmac('sha1', Buffer.from(hex, 'hex')).update(step, 'hex').digest();
      return `00000${mac.readUInt32BE(mac[19] % 16) % 2 ** 31}`.slice(-6);
    },
  };
}

export const recoveryCodesIn = (html) => html.match(/\b[a-z2-7]{4}(-[a-z2-7]{4}){3}\b/g);
