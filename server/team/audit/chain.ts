import { z } from 'zod';
import { line } from '../../core/input.js';
import { verifyChains } from '../../store/audit/verify.js';
import { allHeads } from '../../store/audit/walk.js';
import { query } from '../operation.js';
import { nothing } from '../subject.js';

const checkpointSchema = z.object({
  at: z.string().max(100),
  heads: z
    .array(z.object({ chain: line(100), seq: z.number().int().positive(), hash: line(100) }))
    .min(1)
    .max(30_000),
});

export const auditCheckpoint = query({
  name: 'audit.checkpoint',
  summary: 'Give the last row of each chain, to be kept outside the database',
  route: 'GET /audit/checkpoint',
  who: 'admin',
  input: nothing,
  output: checkpointSchema,
  read: async ({ db }) => ({ at: new Date().toISOString(), heads: await allHeads(db) }),
});

export const verifyAudit = query({
  name: 'audit.verify',
  summary: 'Look for edited, removed and reordered rows, and against a checkpoint for a cut tail',
  route: 'POST /audit/verify',
  who: 'admin',
  input: z.strictObject({ checkpoint: checkpointSchema.optional() }),
  output: z.object({
    ok: z.boolean(),
    rows: z.number(),
    chains: z.number(),
    breaks: z.array(z.object({ chain: z.string(), seq: z.number(), id: z.number().optional(), problem: z.string() })),
  }),
  read: ({ db, keyring }, { checkpoint }) => verifyChains(db, keyring.audit, checkpoint?.heads),
});
