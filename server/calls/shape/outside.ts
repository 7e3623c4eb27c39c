import type { FileLabel, SavedFile } from '../../core/ports/files.js';
import type { Scrubbed } from '../kept/scrub-pieces.js';
import type { Index } from './excerpt.js';

/** What shaping asks of the main thread, which alone has the secrets and the store. No answer takes it long. */
export interface Outside {
  scrubHead(window: string, isLast: boolean): Promise<Scrubbed>;
  /** Takes whole tokens of JSON. */
  scrubJson(json: string): Promise<{ text: string; isJson: boolean }>;
  holdsSecret(text: string): Promise<boolean>;
  redacted(): Promise<number>;
  /** A chunk of the file, kept result or index that is being read. */
  chunk(position: number): Promise<Uint8Array>;
  /** These two answer whether the store took it. */
  keepSource(blocks: Uint8Array[], chars: number): Promise<boolean>;
  keepIndex(index: Index, blocks: Uint8Array[]): Promise<boolean>;
  save(label: FileLabel, bytes: Uint8Array): Promise<SavedFile>;
}
