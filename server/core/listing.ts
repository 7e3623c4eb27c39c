/** How many jobs or approvals are listed. Each is sealed, so a list costs more than its rows. */
export const MAX_LISTED = 500;
