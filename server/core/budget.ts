/** The most of a reply, or of anything unpacked, that is held whole. More than that can only be a file. */
export const MAX_WHOLE_BYTES = 25 * 1024 * 1024;

/** Gives a place back. Only the first call counts. */
export type Leave = () => void;

/** A few places, for which members take turns. */
export interface Lane {
  /** Waits for a place. Throws `busy` if the signal aborts first, or if too many are waiting. */
  enter(member: string, signal: AbortSignal): Promise<Leave>;
}

/** The server's one memory budget. Whatever needs much memory holds a place in one of its lanes meanwhile. */
export interface Budget {
  /** For a large reply, from its first half megabyte to the end of its call. */
  replies: Lane;
  /** For what moves a chunk at a time: files, pages of kept results, and backups. */
  streams: Lane;
  /** For the two threads that convert and search. */
  light: Lane;
  heavy: Lane;
}
