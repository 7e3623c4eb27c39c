import { hash } from 'node:crypto';
import { AwsV4Signer } from 'aws4fetch';
import { readAwsHost } from '../../core/apis/aws-host.js';
import type { Auth } from '../../core/connection-auth.js';
import type { Parts } from '../../core/credential-fields.js';
import { ReacherError } from '../../core/errors.js';
import type { WireRequest } from './exchange.js';

/** Signature Version 4. */
export async function signForAws(
  request: WireRequest,
  { region, service }: Extract<Auth, { type: 'aws' }>,
  { access_key_id = '', secret_access_key = '', session_token }: Parts,
): Promise<WireRequest> {
  const { method, origin, target, headers, body = '', upload } = request;
  // A presigned URL brings its own signature, and AWS refuses a request with two.
  if (/[?&]X-Amz-Signature=/.test(target)) return request;
  const host = readAwsHost(new URL(origin).hostname);
  const amazons = Object.entries(headers).filter(([name]) => /^(x-amz-|content-md5$)/.test(name));
  const signer = new AwsV4Signer({
    method,
    url: origin + target,
    headers: {
      ...Object.fromEntries(amazons),
      'x-amz-content-sha256': (await upload?.sha256()) ?? hash('sha256', body),
    },
    accessKeyId: access_key_id,
    secretAccessKey: secret_access_key,
    sessionToken: session_token,
    region: region ?? host?.region,
    service: service ?? host?.service,
  });
  if (!signer.service) {
    throw new ReacherError('not_configured', `The AWS service cannot be told from ${origin}`, {
      hint: 'An admin sets it with: reacher connection edit NAME --service SERVICE --region REGION',
    });
  }
  const isKey = /^s3(?:$|-|express)/.test(signer.service);
  const sent = isKey ? target.replace(/^[^?]*/, encodeKey) : target;
  // The library would sign a key without its dot segments, and with each plus as a space.
  if (isKey) signer.encodedPath = sent.replace(/\?.*/, '');
  return { ...request, target: sent, headers: { ...headers, ...Object.fromEntries((await signer.sign()).headers) } };
}

/** Stores differ on what a bare `+` means, so a key is sent in the one spelling that all of them sign. */
function encodeKey(path: string): string {
  return path.replace(/%[\da-f]{2}|[^\w.~/-]/gi, (typed) => {
    const byte = typed.length === 1 ? typed.charCodeAt(0) : Number.parseInt(typed.slice(1), 16);
    const char = String.fromCharCode(byte);
    return /[\w.~/-]/.test(char) ? char : `%${byte.toString(16).toUpperCase().padStart(2, '0')}`;
  });
}
