import type { Child } from 'hono/jsx';
import type { z } from 'zod';
import { ReacherError } from '../../../core/errors.js';
import { METHODS } from '../../../core/ports/http.js';
import { explainCall } from '../../../team/rules/explain.js';
import type { Visit } from '../../context.js';
import { Sentence, Tabs } from '../../display.js';
import { Field, Select } from '../../forms/fields.js';
import { QueryForm } from '../../forms/form.js';
import { mistakesIn, plainly } from '../../forms/mistakes.js';
import { Card } from '../../shell.js';

const TOOLS = { fetch_external: 'An API call', ssh_exec: 'A command', browser: 'A site' };
const VERDICTS = {
  allow: ['good', 'Allowed.'],
  ask: ['warn', 'Needs approval.'],
  deny: ['bad', 'Refused.'],
};

async function answer(
  c: Visit,
  tool: keyof typeof TOOLS,
): Promise<z.infer<typeof explainCall.output> | ReacherError | undefined> {
  const { member, method, url, hostname, user, command } = c.req.query();
  if (!url && !hostname) return undefined;
  const input = {
    fetch_external: { method, url },
    ssh_exec: { hostname, user: user || undefined, command },
    browser: { command: `open ${url}` },
  }[tool];
  return c.var.run(explainCall, { member: member || undefined, tool, arguments: input }).catch((error: unknown) => {
    if (error instanceof ReacherError) return error;
    throw error;
  });
}

/** "Would this call be allowed?", for the signed-in member or for any of `members`. */
export async function ruleCheck(c: Visit, path: string, members?: string[]): Promise<Child> {
  const asked = c.req.query();
  const tool = (['ssh_exec', 'browser'] as const).find((it) => it === asked.tool) ?? 'fetch_external';
  const result = await answer(c, tool);
  const links = Object.fromEntries(Object.entries(TOOLS).map(([name, label]) => [label, `${path}?tool=${name}#check`]));
  return (
    <Card id="check" title="Would this be allowed?" help="The rules judge the call, and nothing is run.">
      <Tabs links={links} current={TOOLS[tool]} />
      <QueryForm
        action={`${path}#check`}
        mistakes={new Set(result instanceof ReacherError ? mistakesIn(result, asked) : [])}
      >
        <input type="hidden" name="tool" value={tool} />
        <div class="fields">
          {members && (
            <Select
              label="Member"
              name="member"
              options={members.map((it) => [it, it])}
              value={c.var.member.email}
              typed="An email address. Empty for yourself."
            />
          )}
          {tool === 'fetch_external' && <Select label="Method" name="method" options={METHODS.map((it) => [it, it])} />}
          {tool === 'ssh_exec' ? (
            <>
              <Field label="Host" name="hostname" required />
              <Field label="As login" name="user" placeholder="the default" />
              <Field label="Command line" name="command" required />
            </>
          ) : (
            <Field label="URL" name="url" required />
          )}
        </div>
        <button type="submit" class="quiet">
          Check
        </button>
      </QueryForm>
      {result && !(result instanceof ReacherError) && (
        <p class={`notice ${VERDICTS[result.verdict][0]}`} role="status">
          <strong>{VERDICTS[result.verdict][1]}</strong> <Sentence text={plainly(result.reason, result.hint)} />
        </p>
      )}
    </Card>
  );
}
