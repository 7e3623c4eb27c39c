import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import type { ByField } from '../../core/fields.js';
import { parseDate } from '../../core/formats/dates.js';
import { parseDuration } from '../../core/formats/durations.js';
import { parseBase } from '../../core/formats/url.js';
import { choice, flag, line, parsedBy } from '../../core/input.js';
import { emailSchema, groupSchema } from '../../core/member.js';
import { METHODS } from '../../core/ports/http.js';
import { type Audience, EFFECTS, type Rule, type Target, type TargetOn, targetSchema } from '../../core/rule.js';
import { parsePattern } from '../../policy/command/pattern.js';

const pathGlob = line(1_000)
  .refine((glob) => !/[?#]|:\/\//.test(glob), 'give only a path, such as /repos/*/issues/**')
  .transform((glob) => (glob.startsWith('/') ? glob : `/${glob}`));

function parseEnd(text: string): Date {
  const instant = parseDate(text);
  if (!instant.includes('T')) throw invalid(`give the time of day too, such as ${instant}T18:00Z`);
  return new Date(instant);
}

function parseSite(text: string): string {
  if (text === '*') return text;
  const { origin, pathPrefix } = parseBase(text);
  if (pathPrefix) throw new ReacherError('invalid_input', `a site is an origin without a path, such as ${origin}`);
  return origin;
}

const directory = line(1_000)
  .regex(/^(\/|[a-z]:[\\/])/i, 'must be an absolute path')
  .regex(/^[^*]*$/, 'takes no wildcard: a directory covers everything below it');

/** How each field of each kind of target is read. Only the settings make a target with `via`. */
export const TARGET_FIELDS = {
  connection: {
    connection: line(300).toLowerCase(),
    methods: z.array(choice(METHODS)).max(METHODS.length),
    path: pathGlob,
    reads: flag,
  },
  host: {
    host: line(300).toLowerCase(),
    login: line(100),
    command: line(1_000),
    dirs: z.array(directory).max(50),
    reads: flag,
    sudo: flag,
  },
  site: { site: line(300).transform(parsedBy(parseSite)) },
} satisfies { [Kind in Target['kind']]: ByField<Omit<TargetOn<Kind>, 'kind' | 'via'>, z.ZodType> };

const targetFields = z.object({ ...TARGET_FIELDS.connection, ...TARGET_FIELDS.host, ...TARGET_FIELDS.site }).partial();

const fields = z.strictObject({
  effect: choice(EFFECTS),
  member: emailSchema.optional(),
  group: groupSchema.optional(),
  everyone: flag.optional(),
  ...targetFields.shape,
  adminApproval: flag.default(false),
  for: line(50)
    .transform(parsedBy(parseDuration))
    .optional()
    .describe('How long the rule lasts, such as 30m, 2h or 7d'),
  until: line(50).transform(parsedBy(parseEnd)).optional().describe('When the rule ends, such as 2027-01-31T18:00Z'),
});
export type FlatRule = z.infer<typeof fields>;
export const RULE_FIELDS = fields.keyof().options;

export type RuleDraft = Omit<Rule, 'id' | 'source'>;

/** A rule in the flat form of the CLI's flags. */
export const ruleInputSchema = fields.transform(
  parsedBy((input: FlatRule): RuleDraft => {
    const { effect, adminApproval } = input;
    if (adminApproval && effect !== 'ask') throw invalid("only an ask rule can demand an admin's approval");
    if (effect === 'deny' && input.dirs?.length) throw invalid('directories limit an allow or an ask, not a deny');
    checkReads(input);
    if (input.command) parsePattern(input.command, effect);
    if (input.for && input.until) throw invalid('give either for or until');
    // The end is a whole second, so that the team file can hold it exactly.
    const until = input.for ? new Date(Math.ceil((Date.now() + input.for) / 1000) * 1000) : input.until;
    return { effect, adminApproval, audience: audienceOf(input), target: targetOf(input), until };
  }),
);

function checkReads({ effect, reads, sudo, command, methods }: FlatRule): void {
  if (sudo && !reads) throw invalid('sudo goes with reads; to allow one command with sudo, write it in the command');
  if (reads && effect !== 'allow') throw invalid('only an allow can be for reads; add an ask without it for the rest');
  if (reads && (command || methods?.length)) {
    throw invalid(`a rule is for reads or for a ${command ? 'command' : 'method'}, not both`);
  }
}

function audienceOf({ member, group, everyone }: FlatRule): Audience {
  if ([member, group, everyone].filter(Boolean).length !== 1)
    throw invalid('name exactly one of member, group and everyone');
  if (member) return { kind: 'member', member };
  return group ? { kind: 'group', group } : { kind: 'everyone' };
}

function targetOf(input: FlatRule): Target {
  // A list is a set, and an empty list or a flag that is off says nothing, so that equal rules are stored alike.
  const given = Object.entries(input)
    .filter(([field, value]) => field in targetFields.shape && (Array.isArray(value) ? value.length > 0 : value))
    .map(([field, value]) => [field, Array.isArray(value) ? [...new Set(value)].sort() : value] as const);
  const [kind, ...others] = (['connection', 'host', 'site'] as const).filter((it) => input[it]);
  if (!kind || others.length > 0) throw invalid('name exactly one of connection, host and site');
  const stray = given.find(([field]) => !(field in TARGET_FIELDS[kind]));
  if (stray) throw invalid(`a rule on a ${kind} takes no ${stray[0]}`);
  return targetSchema.parse({ kind, ...Object.fromEntries(given) });
}

/** The flat form that `ruleInputSchema` reads, with its fields in one order. */
export function writeRule({ effect, audience, target, adminApproval, until }: RuleDraft): Record<string, unknown> {
  const { kind, ...who } = audience;
  const { kind: _, ...what } = targetSchema.parse(target);
  return {
    effect,
    ...(kind === 'everyone' ? { everyone: true } : who),
    ...what,
    adminApproval: adminApproval || undefined,
    until: until?.toISOString().replace('.000', ''),
  };
}

function invalid(message: string): ReacherError {
  return new ReacherError('invalid_input', message);
}
