import { createHash } from 'node:crypto';
import { ReacherError } from '../../../core/errors.js';
import type { HttpReply } from '../../../core/ports/http.js';

const SHA256_BASE64 = '([A-Za-z0-9+/]{43}=)';

/** The headers that state a body's hash: those of RFC 9530, RFC 3230, S3, Artifactory and Nexus, and RFC 1864. */
const CLAIMS = [
  ['content-digest', new RegExp(`sha-256=:${SHA256_BASE64}:`, 'i'), 'sha256', 'base64'],
  ['repr-digest', new RegExp(`sha-256=:${SHA256_BASE64}:`, 'i'), 'sha256', 'base64'],
  ['digest', new RegExp(`sha-256=${SHA256_BASE64}`, 'i'), 'sha256', 'base64'],
  ['x-amz-checksum-sha256', new RegExp(`^${SHA256_BASE64}$`), 'sha256', 'base64'],
  ['x-checksum-sha256', /^([0-9a-f]{64})$/i, 'sha256', 'hex'],
  ['content-md5', /^([A-Za-z0-9+/]{22}==)$/, 'md5', 'base64'],
] as const;

/** Passes a whole, uncoded body on, and fails at its end if it is not what the reply's headers say it is. */
export async function* checked(
  { status, headers }: Pick<HttpReply, 'status' | 'headers'>,
  pieces: AsyncIterable<Buffer> | Iterable<Buffer>,
): AsyncGenerator<Buffer> {
  const claim = CLAIMS.find(([header, pattern]) => pattern.test(headers[header] ?? ''));
  const isOfParts = headers['x-amz-checksum-type'] === 'COMPOSITE';
  if (!claim || status !== 200 || isOfParts || headers['content-encoding']) return yield* pieces;
  const [header, pattern, algorithm, encoding] = claim;
  const hash = createHash(algorithm);
  for await (const piece of pieces) {
    hash.update(piece);
    yield piece;
  }
  if (!hash.digest().equals(Buffer.from(pattern.exec(headers[header] ?? '')?.[1] ?? '', encoding))) {
    throw new ReacherError('bad_reply', `The body does not match the checksum in its ${header} header`, {
      hint: 'Try again. If it lasts, the file is damaged at its source.',
    });
  }
}
