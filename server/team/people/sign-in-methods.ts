import { z } from 'zod';
import { emailSchema } from '../../core/member.js';
import { signInMethods } from '../../store/sign-in-methods.js';
import { query } from '../operation.js';
import { scopeOf } from '../subject.js';

export const listSignInMethods = query({
  name: 'member.methods',
  summary: 'List who has a password, a second factor or a company identity',
  route: 'GET /sign-in-methods',
  who: 'member',
  input: z.object({ member: emailSchema.optional() }),
  output: z.array(
    z.object({
      email: z.string(),
      password: z.boolean(),
      secondFactor: z.boolean(),
      lastCodeAt: z.date().nullable().describe("When a code from the member's app was last accepted"),
      recoveryCodes: z.number(),
      issuers: z.array(z.string()),
    }),
  ),
  read: async (context, { member }) => signInMethods(context.db, (await scopeOf(context, member))?.id),
});
