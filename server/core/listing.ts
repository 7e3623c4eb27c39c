/** How many jobs or approvals are listed. The limit is low because each has to be unsealed. */
export const MAX_LISTED = 500;
