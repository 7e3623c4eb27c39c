import { hkdfSync } from 'node:crypto';
import { createWebhook } from '../calls/approval-webhook.js';
import { type Approvals, createApprovals } from '../calls/approvals.js';
import type { Services } from './services.js';

export function setUpApprovals(services: Services): Approvals & { close(): Promise<void> } {
  const { config, db, vault, keyring, agents, publicUrl, log } = services;
  const { REACHER_APPROVAL_WEBHOOK_URL: url, REACHER_APPROVAL_WEBHOOK_SECRET: secret } = config;
  const webhook = url ? createWebhook({ url, secret, fetch: agents.fetch([new URL(url).origin]), log }) : undefined;
  return {
    ...createApprovals({
      db,
      vault,
      fingerprintKey: Buffer.from(hkdfSync('sha256', keyring.data, '', 'approval fingerprints', 32)),
      publicUrl,
      announce: (announcement) => webhook?.announce(announcement),
      lifeSeconds: config.REACHER_APPROVAL_TTL_SECONDS,
      waitSeconds: config.REACHER_APPROVAL_WAIT_SECONDS,
    }),
    async close() {
      await webhook?.close();
    },
  };
}
