import { ReacherError } from '../core/errors.js';
import type { Driver } from '../core/ports/driver.js';

/** Stands behind a port that no tool needs. */
export const absent: Driver<never, never> = {
  resolve: () => [],
  describe: () => '',
  open() {
    throw new ReacherError('not_configured', 'This port has no driver');
  },
};
