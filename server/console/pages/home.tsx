import { Hono } from 'hono';
import type { MemberEnv } from '../context.js';
import { Dialog } from '../document.js';
import { Form } from '../forms.js';

export const homePages = new Hono<MemberEnv>().get('/', (c) =>
  c.render(
    <Dialog title="You are signed in">
      <p>Add this URL to Claude:</p>
      <pre>{c.var.publicUrl}/mcp</pre>
      <Form action="/signout">
        <button type="submit" class="quiet">
          Sign out {c.var.member.email}
        </button>
      </Form>
    </Dialog>,
  ),
);
