import type { Child } from 'hono/jsx';
import type { z } from 'zod';
import type { ByField } from '../../../core/fields.js';
import { setSwitches, showSwitches } from '../../../team/switches.js';
import type { Read } from '../../../team/team.js';
import type { Visit } from '../../context.js';
import { editsIn } from '../../forms/edits.js';
import { Check, Field } from '../../forms/fields.js';
import { Form } from '../../forms/form.js';
import { runAsking } from '../../forms/question.js';
import type { Values } from '../../forms/sent.js';
import { done } from '../../notice.js';
import { Card } from '../../shell.js';

const INPUTS: ByField<z.infer<typeof showSwitches.output>, Child> = {
  requireTotp: <Check name="requireTotp">Require a second factor of everyone who signs in with a password</Check>,
  askSharedNotes: <Check name="askSharedNotes">Ask members before their Claude changes a team or group note</Check>,
  ownConnections: <Check name="ownConnections">Let members add their own connections to public APIs</Check>,
  keepOutputDays: (
    <Field
      label="Days to keep what commands were given and printed"
      name="keepOutputDays"
      inputmode="numeric"
      help="0 keeps nothing. Members are told, and each reading is recorded."
    />
  ),
};

async function valuesNow(read: Read): Promise<Values> {
  const switches = Object.entries(await read(showSwitches));
  return Object.fromEntries(switches.map(([name, value]) => [name, value === false ? '' : String(value)]));
}

export async function switchesCard(c: Visit): Promise<Child> {
  return (
    <Card id="settings" title="Team settings">
      <Form action="/members/switches" values={await valuesNow(c.var.run)}>
        {Object.values(INPUTS)}
        <button type="submit" class="quiet">
          Save
        </button>
      </Form>
    </Card>
  );
}

export async function saveSwitches(c: Visit): Promise<Response> {
  const before = await valuesNow(c.var.run);
  const days = Number.parseInt(editsIn(c, before).keepOutputDays ?? '', 10);
  const shortens = days > 0 && days < Number(before.keepOutputDays);
  const warning = shortens ? `What commands were given and printed over ${days} days ago is deleted.` : undefined;
  await runAsking(
    c,
    setSwitches,
    {},
    { title: 'Change this for the whole team?', yes: 'Save', warning },
    async (read) =>
      Object.fromEntries(
        Object.entries(editsIn(c, await valuesNow(read))).map(([name, text]) => [name, text || false]),
      ),
  );
  return done(c, '/members', 'Saved.');
}
