import { createHmac, randomBytes } from 'node:crypto';
import type { Context, MiddlewareHandler } from 'hono';
import { timingSafeEqual } from 'hono/utils/buffer';
import { ReacherError } from '../core/errors.js';
import type { PageEnv } from './context.js';
import { readCookie, writeCookie } from './cookies.js';

// No `form-action`: browsers apply it to the redirect that follows consent, which goes to the client.
const POLICY = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'";

export const securityHeaders: MiddlewareHandler<PageEnv> = (c, next) => {
  c.header('content-security-policy', POLICY);
  c.header('x-frame-options', 'DENY');
  c.header('x-content-type-options', 'nosniff');
  c.header('referrer-policy', 'same-origin');
  c.header('cache-control', 'no-store');
  if (c.var.publicUrl.startsWith('https:')) c.header('strict-transport-security', 'max-age=31536000');
  return next();
};

/** Whether a page of another site sent the request. */
export function isForeign(c: Context): boolean {
  const origin = c.req.header('origin');
  return origin !== undefined && origin !== c.get('publicUrl') && origin !== new URL(c.req.url).origin;
}

/** Every request that changes something must come from a form that we gave this very browser and session. */
export function csrfProtection(key: Uint8Array): MiddlewareHandler<PageEnv> {
  return async (c, next) => {
    let browser = readCookie(c, 'csrf');
    if (!browser) {
      browser = randomBytes(16).toString('base64url');
      writeCookie(c, 'csrf', browser);
    }
    const token = createHmac('sha256', key)
      .update(`form ${browser} ${readCookie(c, 'session')}`)
      .digest('base64url');
    c.set('formToken', token);

    if (c.req.method !== 'GET' && c.req.method !== 'HEAD') {
      if (isForeign(c) || !(await timingSafeEqual(c.var.sent.csrf ?? '', token))) {
        throw new ReacherError('forbidden', 'This form has expired, or did not come from Reacher', {
          hint: 'Go back, reload the page, and send it again.',
        });
      }
    }
    await next();
  };
}
