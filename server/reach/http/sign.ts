import { type Auth, SECRET_SLOT } from '../../core/connection-auth.js';
import type { Parts } from '../../core/credential-fields.js';
import type { WireRequest } from './exchange.js';
import { signForAws } from './sign-aws.js';

/** Puts a credential into a request, over whatever the caller put in its place. */
export async function sign(request: WireRequest, auth: Auth, parts: Parts): Promise<WireRequest> {
  const { token = '' } = parts;
  const withHeaders = (added: Record<string, string>): WireRequest => ({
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
      return signForAws(request, auth, parts);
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
