import { customType, timestamp } from 'drizzle-orm/pg-core';

export const bytes = customType<{ data: Uint8Array }>({ dataType: () => 'bytea' });

/** Milliseconds, as JavaScript keeps them. A row whose `expires_at` has passed counts as gone. */
export const instant = (name: string) => timestamp(name, { withTimezone: true, precision: 3 });
