import type { Call } from './call.js';

/** The most of a reply, or of anything unpacked, that is held whole. More than that can only be a file. */
export const MAX_WHOLE_BYTES = 25 * 1024 * 1024;

/** Gives a place back. Only the first call counts. */
export type Leave = () => void;

/** A few places, for which members take turns. */
export interface Lane {
  /** Waits for a place. Throws `busy` if the signal aborts first, or if too many are waiting. */
  enter(member: string, signal: AbortSignal): Promise<Leave>;
}

/** A part of an allowance, which starts at nothing. */
export interface Share {
  /** False, with nothing changed, if it cannot grow to that. Zero gives it all back. */
  resize(amount: number): boolean;
}

/** An amount that members share, for what cannot wait its turn. It gives a share for a member's id. */
export type Allowance = (member: string) => Share;

/** The server's one memory budget. Whatever needs much memory holds a place in a lane, or a share, meanwhile. */
export interface Budget {
  /** For a large reply, from its first half megabyte to the end of its call. */
  replies: Lane;
  /** For what moves a chunk at a time: files, pages of kept results, and backups. */
  streams: Lane;
  /** For the two threads that convert and search. */
  light: Lane;
  heavy: Lane;
  /** Calls under way, each of which may hold a small reply. */
  calls: Allowance;
  /** The bytes of large requests, until they are answered. */
  requests: Allowance;
  /** The bytes that commands have printed, until they are shown or stored. */
  output: Allowance;
}

/** By the call's id, since drivers pass copies of a call on. */
const places = new Map<string, Promise<void>>();

/** One place serves all of a call's large replies. Asking for a second while holding the first could wait for ever. */
export function placeForReplies(replies: Lane, { id, access, signal, atEnd }: Call): Promise<void> {
  const place = places.get(id) ?? replies.enter(access.member.id, signal).then(atEnd);
  if (!places.has(id)) {
    places.set(id, place);
    atEnd(() => places.delete(id));
  }
  return place;
}
