import type { ExtractTablesWithRelations } from 'drizzle-orm';
import { NodePgDatabase, NodePgSession } from 'drizzle-orm/node-postgres';
import { PgDialect, type PgPreparedQuery, type PreparedQueryConfig } from 'drizzle-orm/pg-core';
import pg from 'pg';
import { ReacherError, systemCode } from '../../core/errors.js';
import { type Db, diskFull } from './db.js';
import { copyBytes } from './postgres-bytes.js';

type NoSchema = Record<string, never>;
class Base extends NodePgSession<NoSchema, ExtractTablesWithRelations<NoSchema>> {}

/** SQLSTATEs: connection, authorization, resources, operator intervention, system, idle timeout, standby, no database. */
const OUTAGE = /^(08|28|53|57|58|25P03|25006|3D000)/;

/**
 * Drizzle over a pool, with three changes. A database that cannot answer is `unavailable`, whoever asked. A transaction
 * always gives its connection back, which drizzle's does not when BEGIN fails. And unless `prepares`, no statement is named.
 */
export function databaseOn(pool: pg.Pool, prepares: boolean, onOutage: (cause: unknown) => void): Db {
  const dialect = new PgDialect();

  class Session extends Base {
    readonly #held: pg.PoolClient | undefined;

    constructor(held?: pg.PoolClient) {
      super(held ?? pool, dialect, undefined);
      this.#held = held;
    }

    override prepareQuery<T extends PreparedQueryConfig>(
      ...[query, fields, name, ...rest]: Parameters<Base['prepareQuery']>
    ): PgPreparedQuery<T> {
      const prepared = super.prepareQuery<T>(query, fields, prepares ? name : undefined, ...rest);
      const execute = prepared.execute.bind(prepared);
      prepared.execute = (values) =>
        execute(values).catch((error: unknown) => {
          if (!isOutage(error)) throw error;
          // A statement may still hang on it, and ROLLBACK would wait behind that.
          void this.#held?.end();
          onOutage(error.cause);
          throw systemCode(error.cause) === '53100' ? diskFull(error) : unavailable(error);
        });
      return prepared;
    }

    override async transaction<T>(
      work: (tx: Parameters<Parameters<Base['transaction']>[0]>[0]) => Promise<T>,
      config?: Parameters<Base['transaction']>[1],
    ): Promise<T> {
      if (this.#held) return super.transaction(work, config);
      const client = await pool.connect().catch((cause: unknown) => Promise.reject(unavailable(cause)));
      return new Session(client).transaction(work, config).finally(client.release);
    }
  }

  const selectBytes: Db['selectBytes'] = (select) =>
    copyBytes(pool, dialect.sqlToQuery(select.inlineParams()).sql).catch((cause: unknown) => {
      throw meansOutage(cause) ? unavailable(cause) : cause;
    });
  return Object.assign(new NodePgDatabase<NoSchema>(dialect, new Session(), undefined), { selectBytes });
}

/** Drizzle wraps what pg throws in an error that has the statement's `params`. */
function isOutage(error: unknown): error is Error {
  return error instanceof Error && 'params' in error && meansOutage(error.cause);
}

/** pg gives its own failures no code: they are whatever is neither the server's answer nor a value it cannot send. */
function meansOutage(cause: unknown): boolean {
  return cause instanceof pg.DatabaseError ? OUTAGE.test(cause.code ?? '') : !(cause instanceof TypeError);
}

function unavailable(cause: unknown): ReacherError {
  return new ReacherError('unavailable', "Reacher's database is not answering", {
    hint: 'Try again shortly. If it lasts, an admin should check the database.',
    cause,
  });
}
