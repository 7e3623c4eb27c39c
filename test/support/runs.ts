import fc from 'fast-check';

/** For a property that wants more or fewer cases than the others, and still follows TEST_RUNS. */
export const timesTheRuns = (factor) => ({ numRuns: Math.ceil(fc.readConfigureGlobal().numRuns * factor) });
