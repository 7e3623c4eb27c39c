import { z } from 'zod';
import { describeAuth } from '../../core/connection-auth.js';
import { PRESETS } from '../../core/presets.js';
import { query } from '../operation.js';
import { nothing } from '../subject.js';

export const listPresets = query({
  name: 'preset.list',
  summary: 'List the services that a connection can be made from',
  route: 'GET /presets',
  who: 'member',
  input: nothing,
  output: z.array(
    z.object({
      name: z.string(),
      title: z.string(),
      origin: z.string().nullable().describe('Null where every customer has their own'),
      otherOrigins: z.string().nullable(),
      authStyle: z.string(),
      help: z.string(),
      helpUrl: z.string().nullable(),
    }),
  ),
  read: async () =>
    PRESETS.map(({ name, title, origin = null, otherOrigins = null, auth, help, helpUrl = null }) => ({
      name,
      title,
      origin,
      otherOrigins,
      authStyle: describeAuth(auth),
      help,
      helpUrl,
    })),
});
