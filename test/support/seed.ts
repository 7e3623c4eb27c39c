import fc from 'fast-check';
import { afterEach, vi } from 'vitest';

const { TEST_SEED = 20_260_728, TEST_RUNS = 300, TEST_SECONDS } = process.env;

fc.configureGlobal({ seed: Number(TEST_SEED), numRuns: Number(TEST_RUNS) });
if (TEST_SECONDS) fc.installGlobalPlugin(fc.interruptAfterTimeLimit(Number(TEST_SECONDS) * 1_000));

// Files share a worker, and with it the clock.
afterEach(() => void vi.useRealTimers());
