import type { z } from 'zod';
import type { Lens, Payload, Picture } from './payload.js';
import type { SavedFile } from './ports/files.js';
import type { Plan, PortName, Ports } from './ports/index.js';

/** The fields of a result's JSON, except that `image` becomes an image block, and `payload` the field `body`. */
export interface Result {
  success: boolean;
  image?: Picture;
  payload?: Payload;
  /** The file that stands in place of the output. Its fields join the result's, and `find` or `tail` reads it. */
  saved?: SavedFile;
  [field: string]: unknown;
}

export interface Annotations {
  title: string;
  readOnlyHint: boolean;
  destructiveHint: boolean;
  idempotentHint: boolean;
  openWorldHint: boolean;
}

export type Arguments = Record<string, unknown>;

/** What a file in tools/ exports. */
export interface Tool {
  name: string;
  description: string;
  schema: z.ZodObject;
  annotations: Annotations;
  /** The handler gets these ports and nothing else. */
  needs: readonly PortName[];
  /** Pure: names every target known beforehand. */
  plan(args: Arguments): Plan;
  handler(args: Arguments, ports: Ports): Promise<Result>;
  /** Pure: how to show the payload. A call with a cursor may ask for another view of it. */
  lens?(args: Arguments): Lens;
  /** Text fields, at any depth, whose end matters as much as their start: over the budget they keep both. */
  streams?: readonly string[];
  /** Over the budget, the items of this list that differ in nothing but this field are shown once. */
  alike?: { list: string; but: string };
  /** Gives the tool `find`, `context` and `tail`, which narrow down its payload, or else these text fields. */
  searched?: readonly string[];
  /** The arguments as the audit log may see them. They are raw: invalid calls are recorded too. */
  recorded?(input: Arguments): Arguments;
}
