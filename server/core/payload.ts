export interface Picture {
  mimeType: string;
  bytes: Uint8Array;
}

/** Bytes from outside. Shaping decodes and scrubs them, and only then picks or converts. */
export interface Payload {
  kind: 'json' | 'html' | 'text' | 'bytes';
  charset: string;
  /** Several are the pages of one reply, to be joined. */
  parts: Buffer[];
}

/** How the caller wants to see a payload. */
export interface Lens {
  pick?: string[];
  format?: 'json' | 'yaml' | 'markdown';
}
