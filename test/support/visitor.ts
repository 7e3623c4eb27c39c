import { formWith } from './html-form.ts';

export const PASSWORD = 'a long enough password';

/** A person with a cookie jar and no JavaScript. Redirects are followed until one leaves `origin`. */
export function createVisitor(origin, ownHeaders = {}) {
  const cookies = new Map();

  async function go(target, init = {}) {
    const url = new URL(target, origin);
    const cookie = [...cookies].map((pair) => pair.join('=')).join('; ');
    const response = await fetch(url, {
      ...init,
      redirect: 'manual',
      headers: { cookie, ...ownHeaders, ...init.headers },
    });
    for (const line of response.headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line);
      if (value) cookies.set(name, value);
      else cookies.delete(name);
    }
    const { status, headers } = response;
    const html = await response.text();
    if (!headers.has('location')) return { url, status, headers, html };
    const next = new URL(headers.get('location'), url);
    return next.origin === url.origin ? go(next) : { url: next, status, headers, html, left: true };
  }

  /** Sends a form of `page`, with its CSRF token. */
  function submit(page, fields, action = page.url) {
    const csrf = /name="csrf" value="([^"]+)"/.exec(page.html)?.[1];
    return go(action, { method: 'POST', body: new URLSearchParams({ csrf, ...fields }) });
  }

  return {
    cookies,
    go,
    submit,
    /** Presses a button as a browser would: its form goes with what it shows, and with `typed` in place of that. */
    press(page, label, typed = {}) {
      const { action, fields } = formWith(page, label);
      const sent = Object.entries({ ...fields, ...typed }).filter(([, value]) => value !== undefined);
      return go(action, { method: 'POST', body: new URLSearchParams(sent) });
    },
    /** Opens an invite or reset link and sets the password, which signs the visitor in. */
    join: async (link, password = PASSWORD) => submit(await go(link), { password, confirm: password }),
    /** Approves the call that gave this result. */
    approve: async ({ approval_url }) => submit(await go(approval_url), { decision: 'approve' }),
    signIn: async (email, password = PASSWORD) => submit(await go('/signin'), { email, password }),
  };
}
