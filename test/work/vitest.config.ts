// npm run test:work [-- part of a file's name]
import { defineConfig } from 'vitest/config';
import everyday from '../../vitest.config.ts';

const { test } = everyday({ mode: 'work', command: 'serve' });

export default defineConfig({ test: { ...test, include: ['test/work/*.test.ts'], exclude: [], maxWorkers: 1 } });
