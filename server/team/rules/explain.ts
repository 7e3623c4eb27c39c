import { z } from 'zod';
import { line } from '../../core/input.js';
import { emailSchema } from '../../core/member.js';
import { EFFECTS, ruleSchema } from '../../core/rule.js';
import { readAccess } from '../../store/access.js';
import { query } from '../operation.js';
import { subjectOf } from '../subject.js';

export const explainCall = query({
  name: 'rule.check',
  summary: 'Say whether a call would be allowed for a member, and why, without making it',
  route: 'POST /rules/check',
  who: 'member',
  input: z.strictObject({
    member: emailSchema.optional(),
    tool: line(100),
    arguments: z.record(z.string(), z.unknown()),
  }),
  output: z.object({
    verdict: z.enum(EFFECTS),
    reason: z.string(),
    hint: z.string().optional(),
    rule: ruleSchema.optional(),
    adminApproval: z.boolean().optional(),
  }),
  async read(context, input) {
    const member = await subjectOf(context, input.member);
    const access = await readAccess(context.db, context.environment, member.id);
    if (!access) return { verdict: 'deny' as const, reason: `${member.email} is disabled` };
    const askedByAnother = context.actor.member?.id !== member.id;
    return context.explain({ ...access, askedByAnother }, input.tool, input.arguments);
  },
});
