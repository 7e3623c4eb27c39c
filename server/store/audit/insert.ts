import { getTableColumns, type SQL, sql } from 'drizzle-orm';
import type { Premise } from '../../core/access.js';
import type { Db } from '../engine/db.js';
import { audit } from '../schema/audit.js';
import type { AuditRow } from './chain.js';

/** Writes all the rows or, unless every premise still holds, none, and says which. */
type Insert = (rows: readonly AuditRow[], premises: readonly Premise[]) => Promise<boolean>;

/** One prepared statement for any number of rows: they travel as one JSON parameter, and get their ids in order. */
export function prepareInsert(db: Db): Insert {
  const { id: _, ...columns } = getTableColumns(audit);
  const fields = Object.entries(columns).map(([name, column]) => `"${name}" ${column.getSQLType()}`);
  const recordsIn = (name: string): SQL => sql`json_to_recordset(${sql.placeholder(name)}::text::json)`;
  // Each lookup is a subquery of one value, so that the planner cannot turn it into a join that reads a whole table.
  const holds = sql`premise.revision = (select value from revision)
    and (premise.token is null or (
      select expires_at > now() from tokens where hash = premise.token and kind = 'mcp'))
    and (premise.grant is null or (
      select expires_at > now() from oauth where hash = premise.grant and kind = 'Grant'))`;
  const statement = db
    .insert(audit)
    .select(
      sql`select nextval('audit_id_seq'), given.* from ${recordsIn('rows')} as given(${sql.raw(fields.join(', '))})
        where not exists (
          select from ${recordsIn('premises')} as premise(revision bigint, token text, "grant" text)
          where (${holds}) is not true)`,
    )
    .returning({ seq: audit.seq })
    .prepare('audit_insert');
  return async (rows, premises) =>
    (await statement.execute({ rows: JSON.stringify(rows), premises: JSON.stringify(premises) })).length > 0;
}
