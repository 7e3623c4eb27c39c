// Files share a worker and a Postgres cluster, so each leaves them as it found them.
import { afterAll, afterEach, vi } from 'vitest';
import { dropDatabases } from './postgres.ts';

afterEach(() => void vi.useRealTimers());
afterAll(dropDatabases);
