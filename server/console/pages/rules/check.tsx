import type { Child } from 'hono/jsx';
import type { z } from 'zod';
import { ReacherError } from '../../../core/errors.js';
import { METHODS } from '../../../core/ports/http.js';
import { explainCall } from '../../../team/rules/explain.js';
import type { Visit } from '../../context.js';
import { Sentence, Tabs } from '../../display.js';
import { Field, Select } from '../../forms/fields.js';
import { Problems } from '../../forms/form.js';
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
  const { for: member, verb, at, as, run } = c.req.query();
  if (!at) return undefined;
  const input = {
    fetch_external: { method: verb, url: at },
    ssh_exec: { hostname: at, user: as || undefined, command: run },
    browser: { command: `open ${at}` },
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
    <Card id="check" title="Would this be allowed?" help="The real policy answers. Nothing is run.">
      <Tabs links={links} current={TOOLS[tool]} />
      <form action={`${path}#check`}>
        <input type="hidden" name="tool" value={tool} />
        <div class="fields">
          {members && (
            <Select
              label="Member"
              name="for"
              options={members.map((it) => [it, it])}
              value={asked.for}
              typed="An email address. Empty for yourself."
            />
          )}
          {tool === 'fetch_external' && (
            <Select label="Method" name="verb" options={METHODS.map((it) => [it, it])} value={asked.verb} />
          )}
          <Field label={tool === 'ssh_exec' ? 'Host' : 'URL'} name="at" value={asked.at} required />
          {tool === 'ssh_exec' && (
            <>
              <Field label="As login" name="as" value={asked.as} placeholder="the default" />
              <Field label="Command line" name="run" value={asked.run} required />
            </>
          )}
        </div>
        <button type="submit" class="quiet">
          Check
        </button>
      </form>
      {result instanceof ReacherError ? (
        <Problems of={new Set(mistakesIn(result, {}))} />
      ) : (
        result && (
          <p class={`notice ${VERDICTS[result.verdict][0]}`} role="status">
            <strong>{VERDICTS[result.verdict][1]}</strong>{' '}
            <Sentence text={result.hint ? plainly(result.reason, result.hint) : result.reason} />
          </p>
        )
      )}
    </Card>
  );
}
