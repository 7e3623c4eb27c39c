import type { Access } from '../access.js';
import type { HttpAction } from '../action.js';
import type { Connection } from '../connection.js';
import type { CredentialLabel, SealedCredential } from '../credential.js';
import type { Driver } from './driver.js';

export const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'] as const;
export type Method = (typeof METHODS)[number];

export interface HttpRequest {
  method: Method;
  url: string;
  /** Names in lower case. */
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

export interface HttpReply {
  status: number;
  statusText: string;
  /** Names in lower case. */
  headers: Record<string, string>;
  /** Decompressed. */
  body: Buffer;
  /** After redirects. */
  url: string;
}

export type HttpPlan = Omit<HttpRequest, 'body'>;

export interface HttpPort {
  /** Signs and sends a request, and follows redirects that the rules allow. */
  send(request: HttpRequest): Promise<HttpReply>;
}

/** Scrubbed. */
export type Probed = Pick<HttpReply, 'status' | 'statusText'> & { text: string };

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
  authorizationUrl(connecting: Connecting, state: string): string;
  /** Trades the code for tokens, and seals them under `label`. */
  redeem(connecting: Connecting, code: string, label: CredentialLabel): Promise<SealedCredential>;
}

/** What renewing an OAuth token needs of the store. */
export interface Renewals {
  /** Takes the lease on a credential, unless another process has it. Resolves to the function that ends it. */
  lease(label: CredentialLabel): Promise<(() => Promise<void>) | undefined>;
  read(label: CredentialLabel): Promise<SealedCredential | undefined>;
  /** Replaces the secret, or with null deletes it, unless it has changed since `current` was read. */
  swap(current: SealedCredential, sealed: Uint8Array | null): Promise<void>;
}
