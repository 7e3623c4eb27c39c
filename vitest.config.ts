import { defineConfig } from 'vitest/config';

/** Tests that kill processes, wait out real deadlines, or audit every page in a browser. */
const SLOW = [
  'test/faults/**/*.test.ts',
  'test/reach/*/{faults,replicas,lifecycle}.test.ts',
  'test/{auth,console}/pages.test.ts',
];

// The mode is `quick` under `npm test` and `slow` under `npm run test:slow`. Without one, any file can be named.
export default defineConfig(({ mode }) => ({
  test: {
    include: mode === 'slow' ? SLOW : ['test/**/*.test.ts'],
    exclude: ['test/{interop,work}/**', ...(mode === 'quick' ? SLOW : [])],
    globalSetup: 'test/support/global-setup.ts',
    setupFiles: ['test/support/seed.ts', 'test/support/clean-up.ts'],
    // Generous: these only stop a hang. Speed is measured in test/bench.
    testTimeout: 120_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 30_000 } },
    // Much of a test is waiting, so there are more workers than the two cores that this is tuned for.
    maxWorkers: 4,
    // A worker loads the built server once, as Node does, and keeps it for all of its files.
    isolate: false,
    // Optimizing the embedded store's WebAssembly costs more than it saves in a test.
    execArgv: ['--liftoff-only'],
    server: { deps: { external: [/\/dist\//] } },
  },
}));
