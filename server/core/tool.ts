import type { z } from 'zod';
import type { Plan, PortName, Ports } from './ports/index.js';

export interface Picture {
  mimeType: string;
  bytes: Uint8Array;
}

/** The fields of a result's JSON, except `image`, which becomes an image block. */
export interface Result {
  success: boolean;
  image?: Picture;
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
  /** The arguments as the audit log may see them. They are raw: invalid calls are recorded too. */
  recorded?(input: Arguments): Arguments;
}
