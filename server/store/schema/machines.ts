import { sql } from 'drizzle-orm';
import { bigint, boolean, index, integer, jsonb, pgTable, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import type { HostKey } from '../../core/host.js';
import { type Ending, type Offsets, STREAMS } from '../../core/job.js';
import { bytes, instant } from './columns.js';
import { memberColumn } from './team.js';

export const hostKeys = pgTable(
  'host_keys',
  {
    via: text('via', { enum: ['registered', 'tailnet'] }).notNull(),
    name: text('name').notNull(),
    key: jsonb('key').$type<HostKey>().notNull(),
    /** The last key that was refused. */
    offered: jsonb('offered').$type<HostKey>(),
    pinnedBy: text('pinned_by').notNull(),
    pinnedAt: instant('pinned_at').notNull().defaultNow(),
  },
  (t) => [primaryKey({ columns: [t.via, t.name] })],
);

/** The keys that sign members' SSH certificates: one, or two during a rotation. */
export const sshAuthority = pgTable('ssh_authority', {
  generation: integer('generation').primaryKey(),
  sealed: bytes('sealed').notNull(),
  createdAt: instant('created_at').notNull().defaultNow(),
});

export const jobs = pgTable(
  'jobs',
  {
    id: text('id').primaryKey(),
    memberId: memberColumn().notNull(),
    callId: uuid('call_id').notNull(),
    hostname: text('hostname').notNull(),
    user: text('login').notNull(),
    shell: text('shell', { enum: ['cmd', 'powershell'] }).notNull(),
    sealedCommand: bytes('sealed_command').notNull(),
    ending: jsonb('ending').$type<Ending>(),
    /** Its directory on the host and its deadline, sealed: a replica acts on them there. */
    sealedSpool: bytes('sealed_spool'),
    collected: jsonb('collected').$type<Partial<Offsets>>().notNull().default({}),
    /** The process that follows it. Null once that has handed it over. */
    holder: uuid('holder'),
    away: boolean('away').notNull().default(false),
    stopRequested: boolean('stop_requested').notNull().default(false),
    startedAt: instant('started_at').notNull().defaultNow(),
    /** When its replica last reported; once it has ended, the time of that. */
    seenAt: instant('seen_at').notNull().defaultNow(),
    expiresAt: instant('expires_at').notNull(),
  },
  (t) => [index('jobs_by_member').on(t.memberId), index('jobs_running').on(t.seenAt).where(sql`${t.ending} is null`)],
);

export const jobOutput = pgTable(
  'job_output',
  {
    jobId: text('job_id')
      .notNull()
      .references(() => jobs.id, { onDelete: 'cascade' }),
    stream: text('stream', { enum: STREAMS }).notNull(),
    at: bigint('start', { mode: 'number' }).notNull(),
    size: integer('size').notNull(),
    sealed: bytes('sealed').notNull(),
    /** It has been given to its member's client. */
    read: boolean('read').notNull().default(false),
  },
  (t) => [primaryKey({ columns: [t.jobId, t.stream, t.at] })],
);
