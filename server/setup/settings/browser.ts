import { z } from 'zod';
import { wholeNumber } from './kinds.js';

export const browserSettings = {
  BROWSER_CDP_HOST: z.string().optional(),
  BROWSER_CDP_PORT: wholeNumber(1, 65_535).optional(),
};
