import type { HttpAction } from '../../core/action.js';
import type { Call } from '../../core/call.js';
import { labelOf } from '../../core/formats/file-label.js';
import type { Files } from '../../core/ports/files.js';
import type { Room } from './exchange/intake.js';
import type { Sendable } from './upload.js';

/** `asked` is the request that the caller made, wherever that has been redirected since. */
export type RoomFor = (call: Call, asked: { request: Sendable; action: HttpAction }) => Room;

export function createRoomFor(files: Files): RoomFor {
  return (call, { request, action }) => ({
    memory: call.memory,
    asFile:
      action.via === 'fetch' ? (head, bytes) => files.save(call, labelOf(request, head.headers), bytes) : undefined,
    prefersFile: request.save,
  });
}
