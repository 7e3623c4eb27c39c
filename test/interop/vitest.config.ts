import { defineConfig } from 'vitest/config';

const patience = { testTimeout: 300_000, hookTimeout: 900_000, expect: { poll: { timeout: 120_000 } } };
const install = 'test/interop/install.test.ts';

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...patience,
          name: 'clients',
          include: ['test/interop/*.test.ts'],
          exclude: [install],
          globalSetup: 'test/support/global-setup.ts',
        },
      },
      { test: { ...patience, name: 'install', include: [install] } },
    ],
  },
});
