import { z } from 'zod';
import type { Connection } from '../core/connection.js';
import { checkupSchema, examine, fail, type Observation, ok, skip, warn } from '../core/finding.js';
import { isWildcard } from '../core/formats/url.js';
import { emailSchema, type Member } from '../core/member.js';
import { allConnections } from '../store/connections.js';
import { testConnection } from './apis/connection-test.js';
import { type AuditNote, query } from './operation.js';
import { ruleFindings } from './rules/rule-findings.js';
import { testerOf } from './subject.js';

type Tested = z.infer<typeof testConnection.output>;

export const runDoctor = query({
  name: 'doctor.run',
  summary: "Check the database, master key, Chromium, tailnet, identity providers and each of the team's connections",
  route: 'POST /doctor',
  who: 'admin',
  input: z.strictObject({
    member: emailSchema.optional().describe('Who tests the connections. Only the local CLI may name someone else'),
  }),
  output: checkupSchema,
  async read(context, input) {
    const { db, environment, publicUrl } = context;
    const findings = await context.checkParts();
    if (findings.some(({ check, status }) => check === 'database' && status === 'fail')) {
      return { publicUrl, findings: [...findings, { check: 'connections', ...skip('They are in the database') }] };
    }
    const tester = await testerOf(context, input.member);
    await context.record({});
    const record = (note: AuditNote): Promise<void> => context.record({ action: testConnection.name, ...note });

    async function test(connection: Connection): Promise<Observation> {
      const { name, origin } = connection;
      if (isWildcard(origin))
        return skip(
          'Not tested: it is a wildcard',
          `Test one of its hosts: reacher connection test '${name}' --path URL`,
        );
      if (tester.status === 'disabled') return skip(`Not tested: ${tester.email} is disabled`, ANOTHER_TESTER);
      const tested = await testConnection.read({ ...context, record }, { name, member: tester.email });
      return untested(tested, name, tester) ?? verdictOf(tested, connection, tester);
    }

    const connections = (await allConnections(db, environment)).filter(({ memberId }) => !memberId);
    const tests = connections.map((it) =>
      examine(`connection ${it.name}`, `Check its origin with: reacher connection list`, () => test(it)),
    );
    const none = connections.length === 0 ? [{ check: 'connections', ...skip('There are none yet') }] : [];
    return {
      publicUrl,
      findings: [...findings, ...(await ruleFindings(context)), ...none, ...(await Promise.all(tests))],
    };
  },
});

const ANOTHER_TESTER = 'On the server, test as a member who uses it: reacher doctor --member EMAIL';

/** A connection that the tester may not use is skipped, since it may well work for others. */
function untested({ code, error, hint }: Tested, name: string, { email }: Member): Observation | undefined {
  if (code === 'credential_missing') return skip(`Not tested: ${email} has no credential for it`, ANOTHER_TESTER);
  if (code === 'denied') return skip(`Not tested as ${email}. ${error}`, ANOTHER_TESTER);
  if (code === 'domain_not_allowed') return skip(`Not tested: ${error}`, hint);
  if (code === 'rate_limited') return skip(`Not tested: ${error}`, `In a minute: reacher connection test ${name}`);
  return undefined;
}

function verdictOf(tested: Tested, { name, preset, source }: Connection, { email }: Member): Observation {
  const { request, status, error, hint } = tested;
  const said = `${request}: ${error ?? status}`;
  if (tested.warning) return warn(`${said}. ${tested.warning}`, `Run: reacher connection test ${name} --path PATH`);
  if (tested.ok) return ok(said);
  if (status === undefined) {
    return fail(said, hint ?? 'Check its origin, and that the API is up and can be reached from the server.');
  }
  if (status >= 500 || status === 429) return fail(said, 'The API is reached, but is failing. Try again later.');
  // Only a preset knows a request that must succeed. Any other API may refuse its bare origin.
  if (!preset && status !== 401 && status !== 403) {
    return ok(`${request}: ${status}, so it is reached, but the credential is not proven`);
  }
  if (source === 'environment') {
    return warn(said, `Check the token that the settings give it, if any: reacher connection test ${name} --path PATH`);
  }
  const replace = `reacher credential set ${name} --shared (or --member ${email})`;
  if (preset || status === 401) return fail(said, `Store a working credential: ${replace}`);
  return warn(said, `Try a path that the credential may read: reacher connection test ${name} --path PATH`);
}
