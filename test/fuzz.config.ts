// npm run fuzz [-- part of a file's name]
import { randomInt } from 'node:crypto';
import { defineConfig } from 'vitest/config';

const { TEST_SEED = String(randomInt(2 ** 31)), TEST_SECONDS = '7' } = process.env;
console.log(`Each property runs for ${TEST_SECONDS} s. To repeat: TEST_SEED=${TEST_SEED} npm run fuzz`);

export default defineConfig({
  test: {
    include: [
      'test/calls/shape/pick.test.ts',
      'test/reach/browser/commands.test.ts',
      'test/policy/{glob,http,command-fuzz,command-properties}.test.ts',
    ],
    setupFiles: 'test/support/seed.ts',
    // So many runs that the time ends first.
    env: { TEST_SEED, TEST_SECONDS, TEST_RUNS: '100000000' },
    testTimeout: 0,
    maxWorkers: 1,
  },
});
