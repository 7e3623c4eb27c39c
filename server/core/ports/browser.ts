import type { ErrorCode } from '../errors.js';
import type { Picture } from '../payload.js';
import type { Driver } from './driver.js';
import type { SavedFile } from './files.js';

export interface BrowserPlan {
  session: string;
  /** One or more commands, as the caller wrote them. */
  command: string;
}

export interface BrowserOutcome {
  /** What the commands printed, up to the first that failed. */
  stdout: string;
  notes: string[];
  url?: string;
  /** Origins that pages wanted since the last call, and were refused. */
  refused: string[];
  image?: Picture;
  /** Downloads that have ended since the last call. */
  files?: Pick<SavedFile, 'file' | 'name' | 'size'>[];
  /** How many secrets the session itself replaced. */
  redacted?: number;
  failure?: { code: ErrorCode; message: string; hint?: string };
}

export interface BrowserPort {
  run(plan: BrowserPlan): Promise<BrowserOutcome>;
}

export type BrowserDriver = Driver<BrowserPlan, BrowserPort>;

export interface SessionKey {
  memberId: string;
  name: string;
}

export type Claim =
  /** `lost` says what became of an earlier browser of that name. */
  { kind: 'granted'; lost?: string } | { kind: 'held'; holder: string } | { kind: 'full'; open: string[] };

/** Which process holds which session. A hold lapses unless it is renewed. Each registry speaks for one process. */
export interface SessionRegistry {
  claim(key: SessionKey, maxPerMember: number): Promise<Claim>;
  /** Undefined unless the session is held. */
  find(key: SessionKey): Promise<{ holder: string; origin: string | null } | undefined>;
  setOrigin(key: SessionKey, origin: string): Promise<void>;
  /** With a reason, the next claim is told of it. */
  release(key: SessionKey, reason?: string): Promise<void>;
  /** Renews these holds, and returns the ones that are still this process's. */
  renew(keys: readonly SessionKey[]): Promise<SessionKey[]>;
}

export interface RelayedCall {
  id: string;
  memberId: string;
  request: Uint8Array;
}

/** Carries sealed calls to the process that holds their session, and the replies back. */
export interface RelayQueue {
  post(holder: string, relayed: RelayedCall): Promise<void>;
  /** `abandoned`: it was taken, and its taker has stopped renewing it. */
  check(id: string): Promise<Uint8Array | 'waiting' | 'taken' | 'abandoned'>;
  /** Deletes a relayed call, and says whether that was before anyone took it. */
  withdraw(id: string): Promise<boolean>;
  /** The relayed calls for this process, oldest first, each only once. */
  take(): Promise<RelayedCall[]>;
  renew(ids: readonly string[]): Promise<void>;
  answer(id: string, reply: Uint8Array): Promise<void>;
}

export interface SealedPlace {
  place: string;
  sealed: Uint8Array;
}

export interface SignInChanges {
  put: SealedPlace[];
  drop: string[];
  /** Places that were used again, whose days start over. */
  renew: string[];
}

/** The cookies and storage of sessions, which outlive their browsers. */
export interface SignInStore {
  /** The most recently used come first. */
  read(key: SessionKey): Promise<SealedPlace[]>;
  /** Does nothing unless this process still holds the session, so that nothing comes back after it was forgotten. */
  write(key: SessionKey, changes: SignInChanges): Promise<void>;
  forget(key: SessionKey): Promise<void>;
}
