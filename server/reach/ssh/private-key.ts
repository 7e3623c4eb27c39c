import type { ParsedKey } from 'ssh2';
import type { Scrubber } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import { describeKey } from '../../core/host.js';
import type { MemberKey } from '../../core/ports/ssh.js';
import { createScrubber } from '../../vault/scrubber.js';

/** A shorter line of base64 could match unrelated output. */
const MIN_SECRET_LINE = 16;

export interface PrivateKey extends MemberKey {
  text: string;
  parsed: ParsedKey;
  /** An imported key may well lie on a host that the member can read. */
  scrubber: Scrubber;
}

export async function generatePrivateKey(): Promise<string> {
  const { default: ssh2 } = await import('ssh2');
  return ssh2.utils.generateKeyPairSync('ed25519').private;
}

/** Takes a key with any line ends or indentation, as it comes from a file or a form. */
export async function parsePrivateKey(typed: string, email: string, source: MemberKey['source']): Promise<PrivateKey> {
  const { default: ssh2 } = await import('ssh2');
  const lines = typed.split(/\r\n?|\n/).map((line) => line.trim());
  const text = `${lines.join('\n').trim()}\n`;
  const [parsed] = [ssh2.utils.parseKey(text)].flat();
  if (!parsed || parsed instanceof Error || !parsed.isPrivateKey()) throw unusable(text, parsed);
  const blob = parsed.getPublicSSH();
  return {
    text,
    parsed,
    source,
    publicKey: `${parsed.type} ${blob.toString('base64')} reacher:${email}`,
    fingerprint: describeKey(blob).fingerprint,
    scrubber: createScrubber(secretLines(text)),
  };
}

/** A key is found line by line, whatever stands around each. */
export function secretLines(text: string): string[] {
  return text.split('\n').filter((line) => line.length >= MIN_SECRET_LINE && /^[\w+/=]+$/.test(line));
}

function unusable(text: string, parsed: ParsedKey | Error | undefined): ReacherError {
  const rewrite = 'Copy the file, run ssh-keygen -p -N "" -f COPY, and give the copy.';
  if (parsed && !(parsed instanceof Error)) {
    return new ReacherError('invalid_input', 'That is a public key', { hint: 'Give the file without .pub.' });
  }
  if (/encrypted/i.test(parsed?.message ?? '') || text.includes('ENCRYPTED')) {
    return new ReacherError('invalid_input', 'The key has a passphrase', { hint: rewrite });
  }
  if (text.includes('BEGIN PRIVATE KEY')) {
    return new ReacherError('invalid_input', 'The key is in PKCS#8 form, which is not supported', { hint: rewrite });
  }
  return new ReacherError('invalid_input', 'That is not an ed25519, ECDSA or RSA private key in OpenSSH or PEM form');
}
