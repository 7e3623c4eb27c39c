import { expect } from 'vitest';
import { runCli } from '../support/launch.ts';

/** What a start that is refused prints. */
export const refusalOf = async (options) => {
  const { code, stderr } = await runCli(['serve'], options);
  expect(code).toBe(1);
  return stderr;
};

export const WRONG_KEY = Buffer.alloc(32, 7).toString('base64');
