/** The part of pino that we use. Pass an error as `err`. */
export type Log = Record<'debug' | 'info' | 'warn' | 'error', (fields: object, message: string) => void>;

/** Seals data at rest. It opens only with the same binding, which says whose it is and what it is for. */
export interface Vault {
  seal(plain: string | Uint8Array, binding: readonly string[]): Uint8Array;
  open(sealed: Uint8Array, binding: readonly string[]): Buffer;
}

export interface Limiter {
  /** Counts one use, and throws `rate_limited` past the limit. */
  take(key: string): Promise<void>;
  /** Gives back one use. */
  refund(key: string): Promise<void>;
}

export interface Limit {
  /** Unique among limits. */
  name: string;
  /** What is counted, in the plural, for the message. */
  what: string;
  points: number;
  seconds: number;
}

export type CreateLimiter = (limit: Limit) => Limiter;

/** `fetch` through the egress guard. It never follows a redirect. */
export type GuardedFetch = (url: string | URL | Request, init?: RequestInit) => Promise<Response>;
