import type { Driver } from './driver.js';

export type HttpErrorCode = 'tls_failed' | 'too_many_redirects' | 'bad_reply';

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

export type HttpDriver = Driver<HttpPlan, HttpPort>;
