import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { parseBase } from '../../core/formats/url.js';
import { choice, flag, line, nameSchema, parsedBy } from '../../core/input.js';
import { emailSchema } from '../../core/member.js';
import { METHODS } from '../../core/ports/http.js';
import { type Audience, EFFECTS, type Rule, type Target } from '../../core/rule.js';
import { parsePattern } from '../../policy/command/pattern.js';

const pathGlob = line(1_000)
  .refine((glob) => !/[?#]|:\/\//.test(glob), 'give only a path, such as /repos/*/issues/**')
  .transform((glob) => (glob.startsWith('/') ? glob : `/${glob}`));

function parseSite(text: string): string {
  if (text === '*') return text;
  const { origin, pathPrefix } = parseBase(text);
  if (pathPrefix) throw new ReacherError('invalid_input', `a site is an origin without a path, such as ${origin}`);
  return origin;
}

const fields = z.strictObject({
  effect: choice(EFFECTS),
  member: emailSchema.optional(),
  group: nameSchema.optional(),
  everyone: flag.optional(),
  connection: line(300).toLowerCase().optional(),
  methods: z.array(choice(METHODS)).max(METHODS.length).optional(),
  path: pathGlob.optional(),
  host: line(300).toLowerCase().optional(),
  login: line(100).optional(),
  command: line(1_000).optional(),
  dirs: z
    .array(
      line(1_000)
        .regex(/^(\/|[a-z]:[\\/])/i, 'must be an absolute path')
        .regex(/^[^*]*$/, 'takes no wildcard: a directory covers everything below it'),
    )
    .max(50)
    .optional(),
  site: line(300).transform(parsedBy(parseSite)).optional(),
  adminApproval: flag.default(false),
});
type Fields = z.infer<typeof fields>;

export type RuleDraft = Omit<Rule, 'id' | 'source'>;

/** A rule in the flat form of the CLI's flags. */
export const ruleInputSchema = fields.transform(
  parsedBy((input: Fields): RuleDraft => {
    const { effect, adminApproval } = input;
    if (adminApproval && effect !== 'ask') throw invalid("only an ask rule can demand an admin's approval");
    if (effect === 'deny' && input.dirs?.length) throw invalid('directories limit an allow or an ask, not a deny');
    if (input.command) parsePattern(input.command, effect);
    return { effect, adminApproval, audience: audienceOf(input), target: targetOf(input) };
  }),
);

function audienceOf({ member, group, everyone }: Fields): Audience {
  if ([member, group, everyone].filter(Boolean).length !== 1)
    throw invalid('name exactly one of member, group and everyone');
  if (member) return { kind: 'member', member };
  return group ? { kind: 'group', group } : { kind: 'everyone' };
}

function targetOf({ connection, path, host, login, command, site, ...lists }: Fields): Target {
  const [methods, dirs] = [lists.methods, lists.dirs].map((list) =>
    list?.length ? [...new Set(list)].sort() : undefined,
  );
  if (!connection && (methods || path)) throw invalid('methods and a path go with a connection');
  if (!host && (login || command || dirs)) throw invalid('a login, a command and directories go with a host');
  if (connection && !host && !site) return { kind: 'connection', connection, methods, path };
  if (host && !connection && !site) return { kind: 'host', host, login, command, dirs };
  if (site && !connection && !host) return { kind: 'site', site };
  throw invalid('name exactly one of connection, host and site');
}

function invalid(message: string): ReacherError {
  return new ReacherError('invalid_input', message);
}
