import type { Access } from '../access.js';
import type { HttpAction } from '../action.js';
import type { Connection } from '../connection.js';
import type { CredentialLabel, SealedCredential } from '../credential.js';
import type { ErrorCode } from '../errors.js';
import type { Driver } from './driver.js';
import type { SavedFile, SentFile } from './files.js';

export const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'] as const;
export type Method = (typeof METHODS)[number];

export interface HttpRequest {
  method: Method;
  url: string;
  /** Names in lower case. */
  headers: Record<string, string>;
  body?: string | Uint8Array;
  /** Set where the body is labelled JSON only because the caller named no type. */
  isTypeImplied?: boolean;
  /** In place of `body`, for one that holds kept files. */
  pieces?: BodyPiece[];
  /** Whether the reply is wanted as a file. */
  save?: boolean;
}

/** Bytes, or a kept file with what must stand before it. */
export type BodyPiece = Uint8Array | { file: string; headOf?(file: SentFile): string };

export interface HttpReply {
  status: number;
  statusText: string;
  /** Names in lower case. */
  headers: Record<string, string>;
  /** Decompressed. */
  body: Buffer;
  /** Where a large body went, which leaves `body` empty. */
  saved?: SavedFile;
  /** After redirects. */
  url: string;
  /** Why the request did not succeed, whether the status says so or only the body. */
  failure?: HttpFailure;
  /** Why the body is not all that was asked for. */
  incomplete?: string;
  /** Something that happened on the way, and that the caller would not expect. */
  note?: string;
  /** Whether the request was judged a write, so that it must not be repeated. */
  wrote?: boolean;
}

export interface HttpFailure {
  code: ErrorCode;
  error: string;
  hint: string;
}

/** A request's effect may depend on its body, so the plan is the whole request. */
export type HttpPlan = HttpRequest;

export interface HttpPort {
  /** Signs and sends a request, and follows redirects that the rules allow. */
  send(request: HttpRequest): Promise<HttpReply>;
}

/** Scrubbed. */
export type Probed = Pick<HttpReply, 'status' | 'statusText' | 'url' | 'failure'> & { text: string; isPage: boolean };

/** Where the credential that signs a member's request comes from. */
export const CREDENTIAL_SOURCES = ['own', 'environment', 'shared', 'none'] as const;
export type CredentialSource = (typeof CREDENTIAL_SOURCES)[number];

export const TESTED_WITH: Record<CredentialSource, string> = {
  own: "with the member's own credential",
  environment: 'with the credential from the environment',
  shared: 'with the shared credential',
  none: 'without a credential',
};

/** One run of the Connect flow: RFC 6749, section 4.1, with PKCE. */
export interface Connecting {
  connection: Connection;
  /** The team's OAuth app, which is the connection's shared credential. */
  app: SealedCredential;
  verifier: string;
}

export interface HttpDriver extends Driver<HttpPlan, HttpPort> {
  /** Sends one request as a member, outside a tool call. Nothing is sent unless `admit` resolves and the rules allow it. */
  probe(access: Access, request: HttpRequest, admit: (action: HttpAction) => Promise<void>): Promise<Probed>;
  /** Why the guard will refuse the connection's requests, if its origin shows that without a lookup. */
  addressWarning(connection: Connection): string | undefined;
  credentialSource(access: Access, connection: Connection): CredentialSource;
  authorizationUrl(connecting: Connecting, state: string): string;
  /** Trades the code for tokens, and seals them under `label`. */
  redeem(connecting: Connecting, code: string, label: CredentialLabel, access: Access): Promise<SealedCredential>;
}

/** What renewing an OAuth token needs of the store. */
export interface Renewals {
  /** Takes the lease on a credential, unless another process has it. Resolves to the function that ends it. */
  lease(label: CredentialLabel): Promise<(() => Promise<void>) | undefined>;
  read(label: CredentialLabel): Promise<SealedCredential | undefined>;
  /** Replaces the secret, or with null deletes it, unless it has changed since `current` was read. */
  swap(current: SealedCredential, sealed: Uint8Array | null): Promise<void>;
}
