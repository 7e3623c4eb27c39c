import type { HttpAction } from '../../core/action.js';
import type { Lane } from '../../core/budget.js';
import type { Call } from '../../core/call.js';
import { labelOf } from '../../core/formats/file-label.js';
import type { Files } from '../../core/ports/files.js';
import type { Room } from './intake.js';
import type { Sendable } from './upload.js';

/** `asked` is the request that the caller made, wherever that has been redirected since. */
export type RoomFor = (call: Call, asked: { request: Sendable; action: HttpAction }) => Room;

export function createRoomFor(replies: Lane, files: Files): RoomFor {
  // One place serves all of a call's replies. Asking for a second while holding the first could wait for ever.
  const places = new WeakMap<Call, Promise<void>>();

  function inMemory(call: Call): Promise<void> {
    const place = places.get(call) ?? replies.enter(call.access.member.id, call.signal).then(call.atEnd);
    places.set(call, place);
    return place;
  }

  return (call, { request, action }) => ({
    inMemory: () => inMemory(call),
    asFile:
      action.via === 'fetch' ? (head, bytes) => files.save(call, labelOf(request, head.headers), bytes) : undefined,
    prefersFile: request.save,
  });
}
