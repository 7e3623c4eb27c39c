import { createHmac } from 'node:crypto';
import { ReacherError } from '../core/errors.js';
import { visible } from '../core/formats/text.js';
import type { GuardedFetch, Log } from '../core/services.js';

const MAX_QUOTED_CHARS = 300;

interface Announcement {
  url: string;
  member: string;
  client: string;
  tool: string;
  target: string;
  summary: string;
  adminApproval: boolean;
}

/** Returns at once and never throws. */
export type Announce = (announcement: Announcement) => void;

export interface Webhook {
  announce: Announce;
  /** Resolves once the announcements under way are settled. */
  close(): Promise<void>;
}

export function createWebhook(dependencies: { url: string; secret?: string; fetch: GuardedFetch; log: Log }): Webhook {
  const { url, secret, fetch, log } = dependencies;
  const sending = new Set<Promise<void>>();

  async function send(announcement: Announcement): Promise<void> {
    const body = JSON.stringify({ text: textOf(announcement), unfurl_links: false, unfurl_media: false });
    const headers = { 'content-type': 'application/json', ...(secret && signatureOf(secret, body)) };
    const { ok, status } = await fetch(url, { method: 'POST', headers, body });
    if (!ok) log.warn({ status }, 'the approval webhook refused an announcement');
  }

  return {
    announce(announcement) {
      const sent: Promise<void> = send(announcement)
        .catch((error: unknown) => {
          // The URL is a secret, and only our own errors are known not to quote it.
          const cause = error instanceof ReacherError ? error.message : 'no usable answer';
          log.warn({ cause }, 'the approval webhook could not be reached');
        })
        .finally(() => sending.delete(sent));
      sending.add(sent);
    },
    async close() {
      await Promise.all(sending);
    },
  };
}

function textOf({ url, member, client, tool, target, summary, adminApproval }: Announcement): string {
  return [
    `${quoted(member)} needs ${adminApproval ? "an admin's " : ''}approval to use ${quoted(tool)} on ${quoted(target)}`,
    `${quoted(summary)} through ${quoted(client)}`,
    `<${url}|Review the request>`,
  ].join('\n');
}

/** Slack reads &, < and > as markup everywhere, and makes no link, mention or emphasis inside backticks. */
function quoted(text: string): string {
  const cut = text.length > MAX_QUOTED_CHARS ? `${text.slice(0, MAX_QUOTED_CHARS)}…` : text;
  const oneLine = visible(cut).replaceAll('\n', ' ⏎ ').replaceAll('`', 'ˋ');
  return `\`${oneLine.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')}\``;
}

/** Slack's own request signing, version 0, so that its libraries can check ours. */
function signatureOf(secret: string, body: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const digest = createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex');
  return { 'x-slack-request-timestamp': timestamp, 'x-slack-signature': `v0=${digest}` };
}
