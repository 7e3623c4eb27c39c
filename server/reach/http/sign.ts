import { hash } from 'node:crypto';
import { AwsV4Signer } from 'aws4fetch';
import { type Auth, SECRET_SLOT } from '../../core/connection-auth.js';
import type { Parts } from '../../core/credential-fields.js';
import { ReacherError } from '../../core/errors.js';
import type { Exchange } from './exchange.js';

/** Puts a credential into a request, over whatever the caller put in its place. */
export async function sign(request: Exchange, auth: Auth, parts: Parts): Promise<Exchange> {
  const { token = '' } = parts;
  const withHeaders = (added: Record<string, string>): Exchange => ({
    ...request,
    headers: { ...request.headers, ...added },
  });
  switch (auth.type) {
    case 'none':
      return request;
    case 'bearer':
      return withHeaders({ authorization: `Bearer ${token}` });
    case 'oauth-client':
    case 'oauth-code':
      return withHeaders({ authorization: `Bearer ${parts.access_token}` });
    case 'basic':
      return withHeaders({ authorization: `Basic ${Buffer.from(token).toString('base64')}` });
    case 'header': {
      const secretOf = (name: string): string => (auth.headers.length > 1 ? (parts[name] ?? '') : token);
      const filled = auth.headers.map(({ name, template }) => [name, template.split(SECRET_SLOT).join(secretOf(name))]);
      return withHeaders(Object.fromEntries(filled));
    }
    case 'query':
      return { ...request, target: withParameter(request.target, auth.name, token) };
    case 'aws':
      return withHeaders(await awsHeaders(request, auth, parts));
  }
}

function withParameter(target: string, name: string, value: string): string {
  const [path, ...query] = target.split('?');
  const others = query
    .join('?')
    .split('&')
    .filter((pair) => pair && !new URLSearchParams(pair).has(name));
  return `${path}?${[...others, `${encodeURIComponent(name)}=${encodeURIComponent(value)}`].join('&')}`;
}

async function awsHeaders(
  { method, origin, target, headers, body = '' }: Exchange,
  { region, service }: Extract<Auth, { type: 'aws' }>,
  { access_key_id = '', secret_access_key = '', session_token }: Parts,
): Promise<Record<string, string>> {
  // A presigned URL brings its own signature, and AWS refuses a request with two.
  if (/[?&]X-Amz-Signature=/.test(target)) return {};
  const amazons = Object.entries(headers).filter(([name]) => /^(x-amz-|content-md5$)/.test(name));
  const signer = new AwsV4Signer({
    method,
    url: origin + target,
    headers: { ...Object.fromEntries(amazons), 'x-amz-content-sha256': hash('sha256', body) },
    accessKeyId: access_key_id,
    secretAccessKey: secret_access_key,
    sessionToken: session_token,
    region,
    service,
  });
  if (!signer.service) {
    throw new ReacherError('not_configured', `The AWS service cannot be told from ${origin}`, {
      hint: 'An admin sets it with: reacher connection edit NAME --service SERVICE --region REGION',
    });
  }
  return Object.fromEntries((await signer.sign()).headers);
}
