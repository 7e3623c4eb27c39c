import { hkdfSync } from 'node:crypto';
import { createWebhook } from '../calls/approval-webhook.js';
import { type Approvals, createApprovals } from '../calls/approvals.js';
import { startRetention } from '../store/audit/retention.js';
import { startListingUnfinished } from '../store/audit/unfinished.js';
import type { Services } from './services.js';

export function setUpOversight(services: Services): { approvals: Approvals; close(): Promise<void> } {
  const { config, db, vault, keyring, agents, publicUrl, log } = services;
  const { REACHER_APPROVAL_WEBHOOK_URL: url, REACHER_APPROVAL_WEBHOOK_SECRET: secret } = config;
  const webhook = url ? createWebhook({ url, secret, fetch: agents.fetch([new URL(url).origin]), log }) : undefined;
  const days = config.REACHER_AUDIT_RETENTION_DAYS;
  const retention = days ? startRetention({ db, key: keyring.audit, days, log }) : undefined;
  const unfinished = startListingUnfinished(db, log);
  return {
    approvals: createApprovals({
      db,
      vault,
      fingerprintKey: Buffer.from(hkdfSync('sha256', keyring.data, '', 'approval fingerprints', 32)),
      publicUrl,
      announce: (announcement) => webhook?.announce(announcement),
      lifeSeconds: config.REACHER_APPROVAL_TTL_SECONDS,
      waitSeconds: config.REACHER_APPROVAL_WAIT_SECONDS,
    }),
    async close() {
      await Promise.all([webhook?.close(), retention?.close(), unfinished.close()]);
    },
  };
}
