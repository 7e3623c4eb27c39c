import type { FileLabel, SavedFile } from '../../core/ports/files.js';
import type { Pieces } from '../kept/chunks.js';
import type { Scrubbed } from '../kept/scrub-pieces.js';
import type { Index } from './excerpt.js';

/** What shaping asks of the server, which alone has the secrets and the store. No answer takes it long. */
export interface Outside {
  scrubHead(window: string, isLast: boolean): Promise<Scrubbed>;
  /** Takes whole tokens of JSON. */
  scrubJson(json: string): Promise<{ text: string; isJson: boolean }>;
  holdsSecret(text: string): Promise<boolean>;
  redacted(): Promise<number>;
  /** A chunk of the file, kept result or index that is being read. */
  chunk(position: number): Promise<Uint8Array>;
  /** These two answer whether the store took it. */
  keepSource(blocks: Pieces, chars: number): Promise<boolean>;
  keepIndex(index: Index, blocks: Pieces): Promise<boolean>;
  save(label: FileLabel, bytes: Pieces): Promise<SavedFile>;
}
