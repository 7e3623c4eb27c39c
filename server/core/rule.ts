import { z } from 'zod';
import { inUtc } from './formats/durations.js';
import type { Member } from './member.js';

export const EFFECTS = ['allow', 'ask', 'deny'] as const;
export type Effect = (typeof EFFECTS)[number];

const audienceSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('everyone') }),
  z.object({ kind: z.literal('group'), group: z.string() }),
  z.object({ kind: z.literal('member'), member: z.string() }),
]);
export type Audience = z.infer<typeof audienceSchema>;

export const targetSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('connection'),
    connection: z.string(),
    methods: z.array(z.string()).optional(),
    path: z.string().optional(),
    /** On an allow: it covers only requests that read. */
    reads: z.boolean().optional(),
    /** GITHUB_TOKEN opens GitHub to github_search and gist_kb, but not to fetch_external. */
    via: z.literal('github').optional(),
  }),
  z.object({
    kind: z.literal('host'),
    /** A name glob, or `tag:x`. */
    host: z.string(),
    login: z.string().optional(),
    command: z.string().optional(),
    dirs: z.array(z.string()).optional(),
    /** On an allow: it covers only commands that read, and with `sudo` those behind sudo too. */
    reads: z.boolean().optional(),
    sudo: z.boolean().optional(),
    /** TAILSCALE_API_KEY opens the tailnet's devices, but no registered host. */
    via: z.literal('tailnet').optional(),
  }),
  z.object({ kind: z.literal('site'), site: z.string() }),
]);
export type Target = z.infer<typeof targetSchema>;

export type TargetOn<Kind extends Target['kind']> = Extract<Target, { kind: Kind }>;

export const ruleSchema = z.object({
  id: z.string(),
  effect: z.enum(EFFECTS),
  audience: audienceSchema,
  target: targetSchema,
  /** On an ask: only an admin other than the caller may approve. */
  adminApproval: z.boolean(),
  source: z.enum(['store', 'environment']),
  /** When a timed rule ends. */
  until: z.date().optional(),
  /** Who made a timed rule. */
  madeBy: z.string().optional(),
  /** On a timed allow from an approval: it answers asks, and opens nothing by itself. */
  answersOnly: z.boolean().optional(),
});
export type Rule = z.infer<typeof ruleSchema> & {
  /** Set in one member's access, on a timed rule that an admin other than that member made. */
  byOtherAdmin?: boolean;
};
export type RuleOn<Kind extends Target['kind']> = Rule & { target: { kind: Kind } };

export function rulesOn<Kind extends Target['kind'], R extends Rule>(
  kind: Kind,
  rules: readonly R[],
): (R & RuleOn<Kind>)[] {
  return rules.filter((rule): rule is R & RuleOn<Kind> => rule.target.kind === kind);
}

/** Whether the rule lets a member reach its target, at least by asking. */
export function opens({ effect, answersOnly }: Rule): boolean {
  return effect !== 'deny' && !answersOnly;
}

export function namesMember(audience: Audience, member: Member): boolean {
  if (audience.kind === 'member') return audience.member === member.email;
  return audience.kind === 'everyone' || member.groups.includes(audience.group);
}

/** A rule as a plain sentence. */
export function describeRule({
  effect,
  audience,
  target,
  adminApproval,
  until,
  answersOnly,
}: Omit<Rule, 'id' | 'source'>): string {
  const what = `${describeTarget(target)}${answersOnly ? ' without asking' : ''}${until ? ` until ${inUtc(until)}` : ''}`;
  if (effect === 'deny' && audience.kind === 'everyone') return `Nobody may ${what}`;
  const may = { allow: 'may', ask: `must ask ${adminApproval ? 'an admin ' : ''}to`, deny: 'may not' }[effect];
  return `${describeAudience(audience)} ${may} ${what}`;
}

function describeAudience(audience: Audience): string {
  if (audience.kind === 'member') return audience.member;
  return audience.kind === 'group' ? `Group ${audience.group}` : 'Everyone';
}

/** A field that a rule's sentence does not mention fails to compile against this. */
type Nothing = Record<string, never>;

export function describeTarget(target: Target): string {
  switch (target.kind) {
    case 'connection': {
      const { kind: _, connection, methods, path, reads, via, ...unsaid } = target;
      unsaid satisfies Nothing;
      if (via) return `use github_search and gist_kb on ${connection}`;
      if (reads) return `read ${path ? `${path} on ` : 'from '}${connection}`;
      if (!methods && !path) return `call ${connection}`;
      return `${methods ? `send ${methods.join(', ')} to` : 'call'} ${path ? `${path} on ` : ''}${connection}`;
    }
    case 'host': {
      const { kind: _, host, login, command, dirs, reads, sudo, via, ...unsaid } = target;
      unsaid satisfies Nothing;
      const where = host === '*' ? (via ? 'any tailnet device' : 'any host') : host;
      const what = command ? `\`${command}\`` : reads ? `reads${sudo ? ', also with sudo,' : ''}` : 'commands';
      return `run ${what} on ${where}${login ? ` as ${login}` : ''}${dirs ? ` within ${dirs.join(', ')}` : ''}`;
    }
    case 'site':
      return `browse ${target.site === '*' ? 'any public site' : target.site}`;
  }
}

/** A rule that a setting defines. Its id names the variable. */
export function environmentRule(id: string, effect: Effect, audience: Audience, target: Target): Rule {
  return { id, effect, audience, target, adminApproval: false, source: 'environment' };
}
