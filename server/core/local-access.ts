import { z } from 'zod';

/** In the data directory. The service writes it at each start, and the CLI reads it. */
export const LOCAL_ACCESS_FILE = 'cli.json';

export const localAccessSchema = z.object({ url: z.string(), token: z.string() });
export type LocalAccess = z.infer<typeof localAccessSchema>;
