import type { SQL } from 'drizzle-orm';
import type { PgDatabase, PgQueryResultHKT } from 'drizzle-orm/pg-core';
import { ReacherError } from '../../core/errors.js';

interface WithRows<Row> {
  rows: Row[];
}

/** What the results of pg and PGlite have in common. */
interface Rows extends PgQueryResultHKT {
  type: WithRows<this['row']>;
}

/**
 * Postgres, PGlite, or a transaction on either. Inside a transaction use only its own handle:
 * PGlite has one connection, and would wait for itself.
 */
export interface Db extends PgDatabase<Rows> {
  /** Where the engine has a quicker way to read one large `bytea`. The statement's values become literals in it. */
  selectBytes?(select: SQL): Promise<Buffer | undefined>;
}

/** For a transaction whose reads must all see one moment. */
export const SNAPSHOT = { isolationLevel: 'repeatable read', accessMode: 'read only' } as const;

export interface Store {
  db: Db;
  /** For migrating and restoring, whose statements have no time limit. */
  patientDb: Db;
  engine: 'postgres' | 'embedded';
  /** False from a write that was refused for lack of room, until there is room again. */
  takesWrites(): Promise<boolean>;
  close(): Promise<void>;
}

/** The row of a statement that always returns one. */
export function only<Row>([row]: Row[]): Row {
  if (row === undefined) throw new Error('The statement returned no row');
  return row;
}

export function diskFull(cause?: unknown): ReacherError {
  return new ReacherError('unavailable', "The disk of Reacher's database is full", {
    hint: 'An admin must free some space. Service then resumes by itself.',
    cause,
  });
}
