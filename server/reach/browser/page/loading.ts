import { z } from 'zod';
import type { DevToolsMessage } from '../chromium/devtools.js';

const eventSchema = z.object({
  frameId: z.string().optional(),
  frame: z.object({ id: z.string(), unreachableUrl: z.string().optional() }).optional(),
  type: z.string().optional(),
  disposition: z.string().optional(),
  requestId: z.string().optional(),
  request: z.object({ method: z.string(), url: z.string() }).optional(),
  response: z.object({ status: z.number() }).optional(),
  errorText: z.string().optional(),
});

/** The request for a tab's page, and what came of it. */
export interface Visit {
  requestId: string;
  method: string;
  url: string;
  status?: number;
  /** Chromium's name for a failure, such as `net::ERR_CERT_DATE_INVALID`. */
  error?: string;
}

/** How far a tab's page has come. */
export interface Loading {
  /**
   * `wanted`: the page means to leave, which may come to nothing. `asked`: the site has yet to answer.
   * `parsed`: only pictures, frames and the like are missing.
   */
  phase: 'wanted' | 'asked' | 'arrived' | 'parsed' | 'done';
  since: number;
  visit?: Visit;
  showsError: boolean;
  /** How many pages it has shown. */
  pages: number;
}

export function enter(loading: Loading, phase: Loading['phase']): void {
  loading.phase = phase;
  loading.since = Date.now();
}

/** Follows a Page event of the tab, whose main frame has the tab's own id. */
export function followPage(loading: Loading, targetId: string, { method, params }: DevToolsMessage): void {
  if (method === 'Page.domContentEventFired' && loading.phase === 'arrived') enter(loading, 'parsed');
  if (method === 'Page.loadEventFired' && loading.phase === 'parsed') enter(loading, 'done');
  const { frameId, frame, disposition, type } = eventSchema.safeParse(params).data ?? {};
  if ((frameId ?? frame?.id) !== targetId) return;
  if (method === 'Page.frameRequestedNavigation' && disposition === 'currentTab') enter(loading, 'wanted');
  if (method === 'Page.frameStartedNavigating') enter(loading, 'asked');
  // A page may rewrite its URL while the tab waits for the next one.
  const awaitsSite = loading.phase === 'asked' && loading.visit && !loading.visit.status && !loading.visit.error;
  if (method === 'Page.navigatedWithinDocument' && !awaitsSite) enter(loading, 'done');
  if (/^Page\.(?:frameStoppedLoading|downloadWillBegin)$/.test(method)) enter(loading, 'done');
  if (method === 'Page.frameNavigated') {
    loading.pages++;
    loading.showsError = frame?.unreachableUrl !== undefined;
    enter(loading, type === 'BackForwardCacheRestore' ? 'done' : 'arrived');
  }
}

/** Follows the Network events that agent-browser has asked for, and keeps the last visit of each tab. */
export function followNetwork(loadingOf: (frameId: string) => Loading | undefined): (event: DevToolsMessage) => void {
  const underWay = new Map<string, Loading>();
  return ({ method, params }) => {
    if (!/^Network\.(?:requestWillBeSent|responseReceived|loadingFailed|loadingFinished)$/.test(method)) return;
    const {
      type,
      frameId = '',
      requestId = '',
      request,
      response,
      errorText,
    } = eventSchema.safeParse(params).data ?? {};
    const loading = underWay.get(requestId) ?? (type === 'Document' ? loadingOf(frameId) : undefined);
    if (!loading) return;
    if (request) {
      loading.visit = { requestId, ...request };
      underWay.set(requestId, loading);
      if (loading.phase === 'wanted') enter(loading, 'asked');
    }
    if (!request && !response) underWay.delete(requestId);
    if (loading.visit?.requestId !== requestId) return;
    if (response) loading.visit.status = response.status;
    if (errorText) loading.visit.error = errorText;
    // A download, or a reply with no content, leaves the tab on the page that it had.
    if (errorText === 'net::ERR_ABORTED' && loading.phase === 'asked') enter(loading, 'done');
  };
}
