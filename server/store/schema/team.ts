import { sql } from 'drizzle-orm';
import {
  bigint,
  boolean,
  index,
  integer,
  jsonb,
  pgTable,
  primaryKey,
  text,
  unique,
  uniqueIndex,
  uuid,
} from 'drizzle-orm/pg-core';
import type { Auth } from '../../core/connection-auth.js';
import { CREDENTIAL_KINDS } from '../../core/credential.js';
import { SYSTEMS } from '../../core/host.js';
import { ROLES } from '../../core/member.js';
import { EFFECTS, type Target } from '../../core/rule.js';
import { bytes, instant } from './columns.js';

/** One row. A trigger raises it on any change to a table that decides calls, so one read tells whether any did. */
export const revision = pgTable('revision', {
  value: bigint('value', { mode: 'number' }).primaryKey(),
});

/** One row: the switches that an admin sets. */
export const switches = pgTable('switches', {
  id: integer('id').primaryKey().default(1),
  ownConnections: boolean('own_connections').notNull().default(false),
  askSharedNotes: boolean('ask_shared_notes').notNull().default(false),
  requireTotp: boolean('require_totp').notNull().default(false),
  keepOutputDays: integer('keep_output_days').notNull().default(0),
  pausedAt: instant('paused_at'),
  pausedBy: text('paused_by'),
  pauseStopsJobs: boolean('pause_stops_jobs').notNull().default(false),
});

export const members = pgTable(
  'members',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    email: text('email').notNull().unique(),
    role: text('role', { enum: ROLES }).notNull(),
    owner: boolean('owner').notNull().default(false),
    passwordHash: text('password_hash'),
    createdAt: instant('created_at').notNull().defaultNow(),
    joinedAt: instant('joined_at'),
    disabledAt: instant('disabled_at'),
  },
  (t) => [uniqueIndex('members_one_owner').on(t.owner).where(sql`${t.owner}`)],
);

/** A column whose rows go when the member does. */
export const memberColumn = () => uuid('member_id').references(() => members.id, { onDelete: 'cascade' });

export const groups = pgTable('groups', { name: text('name').primaryKey() });

const groupColumn = () => text('group_name').references(() => groups.name, { onDelete: 'cascade' });

export const memberships = pgTable(
  'memberships',
  { memberId: memberColumn().notNull(), group: groupColumn().notNull() },
  (t) => [primaryKey({ columns: [t.memberId, t.group] })],
);

export const connections = pgTable('connections', {
  name: text('name').primaryKey(),
  origin: text('origin').notNull(),
  pathPrefix: text('path_prefix').notNull(),
  auth: jsonb('auth').$type<Auth>().notNull(),
  headers: jsonb('headers').$type<Record<string, string>>().notNull(),
  private: boolean('private').notNull(),
  via: text('via'),
  description: text('description'),
  openapi: text('openapi'),
  graphql: text('graphql'),
  reads: text('reads').array().notNull().default([]),
  writes: text('writes').array().notNull().default([]),
  preset: text('preset'),
  memberId: memberColumn(),
});

export const hosts = pgTable(
  'hosts',
  {
    name: text('name').primaryKey(),
    address: text('address').notNull(),
    port: integer('port').notNull(),
    login: text('login'),
    os: text('os', { enum: SYSTEMS }).notNull(),
    tags: text('tags').array().notNull(),
    via: text('via'),
    description: text('description'),
    legacyAlgorithms: boolean('legacy_algorithms').notNull().default(false),
  },
  (t) => [index('hosts_by_bastion').on(t.via)],
);

// `name` is no foreign key: a credential may be on a connection that only the environment defines.
export const credentials = pgTable(
  'credentials',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    memberId: memberColumn(),
    kind: text('kind', { enum: CREDENTIAL_KINDS }).notNull(),
    name: text('name').notNull(),
    destination: text('destination').notNull(),
    sealed: bytes('sealed').notNull(),
    updatedAt: instant('updated_at').notNull().defaultNow(),
  },
  (t) => [unique('credentials_by_member').on(t.memberId, t.kind, t.name).nullsNotDistinct()],
);

/** With neither a member nor a group, a rule is for everyone. */
export const rules = pgTable(
  'rules',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    effect: text('effect', { enum: EFFECTS }).notNull(),
    memberId: memberColumn(),
    group: groupColumn(),
    target: jsonb('target').$type<Target>().notNull(),
    adminApproval: boolean('admin_approval').notNull(),
    /** Not `expires_at`: the sweeper would then raise the revision every minute. */
    until: instant('ends_at'),
    madeBy: text('made_by'),
    answersOnly: boolean('answers_only').notNull().default(false),
    /** The approval that added it, and whose withdrawal removes it. */
    approvalId: uuid('approval_id'),
    createdAt: instant('created_at').notNull().defaultNow(),
  },
  (t) => [
    index('rules_by_audience').on(t.memberId, t.group),
    // Removing a host looks for its rules, and one apply may remove thousands.
    index('rules_by_host').on(sql`(${t.target}->>'host')`),
  ],
);
