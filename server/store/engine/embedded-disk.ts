import { statfsSync } from 'node:fs';
import type { PGlite } from '@electric-sql/pglite';
import type { Log } from '../../core/services.js';
import { diskFull } from './db.js';

const MB = 1024 * 1024;
/** Room for what one statement may add, in Postgres's 16 MB segments of log. */
const RESERVE_BYTES = 48 * MB;
/** Files stop sooner, so that they are never what takes the service down. */
const RESERVE_FROM_FILES_BYTES = 128 * MB;
const CHUNKS_BETWEEN_TIDYINGS = 96;
const CHUNKS_IN_A_DELETE = 32;

/**
 * Returns what must be called before each statement. PGlite does not survive a disk that fills under its log, so
 * statements are refused shortly before that. It also has no background processes to give space back.
 */
export function guardDisk(client: PGlite, path: string, log: Log): (statement: string) => void {
  let isFull = false;
  let churn = 0;

  async function tidy(): Promise<void> {
    await client.exec('vacuum kept_chunks');
    await client.exec('checkpoint');
  }

  return (statement) => {
    const { bavail, bsize } = statfsSync(path);
    const free = bavail * bsize;
    const wasFull = isFull;
    isFull = free < RESERVE_BYTES;
    if (isFull && !wasFull) log.error({ path, freeMb: Math.floor(free / MB) }, "the database's disk is full");
    if (wasFull && !isFull) log.info({ path }, "the database's disk has room again");

    const [, addsChunk, dropsChunks] = /(insert into kept_chunks)|(delete from "?kept_chunks)/.exec(statement) ?? [];
    if (isFull || (addsChunk && free < RESERVE_FROM_FILES_BYTES)) throw diskFull();
    churn += addsChunk ? 1 : dropsChunks ? CHUNKS_IN_A_DELETE : 0;
    if (churn < CHUNKS_BETWEEN_TIDYINGS) return;
    churn = 0;
    tidy().catch((err: unknown) => log.warn({ err }, 'the embedded database could not give space back'));
  };
}
