import fc from 'fast-check';

const { TEST_SEED = 20_260_728, TEST_RUNS = 300, TEST_SECONDS } = process.env;

fc.configureGlobal({ seed: Number(TEST_SEED), numRuns: Number(TEST_RUNS) });
if (TEST_SECONDS) fc.installGlobalPlugin(fc.interruptAfterTimeLimit(Number(TEST_SECONDS) * 1_000));
