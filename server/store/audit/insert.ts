import { getTableColumns, sql } from 'drizzle-orm';
import type { Db } from '../engine/db.js';
import { audit } from '../schema/audit.js';
import type { AuditRow } from './chain.js';

/** One prepared statement for any number of rows: they travel as one JSON parameter, and get their ids in order. */
export function prepareInsert(db: Db): (rows: readonly AuditRow[]) => Promise<void> {
  const { id: _, ...columns } = getTableColumns(audit);
  const fields = Object.entries(columns).map(([name, column]) => `"${name}" ${column.getSQLType()}`);
  const statement = db
    .insert(audit)
    .select(
      sql`select nextval('audit_id_seq'), given.*
        from json_to_recordset(${sql.placeholder('rows')}::text::json) as given(${sql.raw(fields.join(', '))})`,
    )
    .prepare('audit_insert');
  return async (rows) => {
    await statement.execute({ rows: JSON.stringify(rows) });
  };
}
