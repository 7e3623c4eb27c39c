import type { AuditFilter } from '../../store/audit/conditions.js';
import { searchAudit } from '../../store/audit/search.js';
import type { Db } from '../../store/engine/db.js';
import { type AuditEvent, eventOf, eventSchema } from './event.js';

const PAGE_ROWS = 500;
const COLUMNS = eventSchema.keyof().options;

const FORMATS = {
  jsonl: { type: 'application/x-ndjson', header: '', lineOf: (event: AuditEvent) => `${JSON.stringify(event)}\n` },
  csv: {
    type: 'text/csv',
    header: `${COLUMNS.join(',')}\r\n`,
    lineOf: (event: AuditEvent) => `${COLUMNS.map((name) => cellOf(event[name])).join(',')}\r\n`,
  },
};

/** Reads a page only when the client has taken the last. A failure midway breaks the connection. */
export function streamAudit(db: Db, filter: AuditFilter, format: keyof typeof FORMATS): Response {
  const { type, header, lineOf } = FORMATS[format];
  let before: AuditFilter['before'];
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const events = (await searchAudit(db, { ...filter, before }, PAGE_ROWS)).map(eventOf);
      controller.enqueue(Buffer.from((before ? '' : header) + events.map(lineOf).join('')));
      before = events.at(-1);
      if (events.length < PAGE_ROWS) controller.close();
    },
  });
  return new Response(body, {
    headers: {
      'content-type': `${type}; charset=utf-8`,
      'content-disposition': `attachment; filename="reacher-audit.${format}"`,
      // Else the Node adapter may take what has come so far for the whole, and hide a failure.
      'transfer-encoding': 'chunked',
    },
  });
}

/**
 * RFC 4180, with an apostrophe before what a spreadsheet would run. One that splits at semicolons or tabs does not
 * see our quotes, so what follows those gets it too.
 */
function cellOf(value: AuditEvent[keyof AuditEvent]): string {
  if (value === null || typeof value === 'number') return String(value ?? '');
  if (value instanceof Date) return value.toISOString();
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return `"${text.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'").replaceAll('"', '""')}"`;
}
