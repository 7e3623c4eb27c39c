import { randomUUID } from 'node:crypto';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import type { SecretsOf } from '../../core/call.js';
import type { BrowserDriver } from '../../core/ports/browser.js';
import { memoryLimits } from '../../reach/browser/chromium/memory.js';
import { findChromium } from '../../reach/browser/chromium/programs.js';
import { createBrowserDriver } from '../../reach/browser/driver.js';
import { attachedBrowser } from '../../settings/browser.js';
import { createRelayQueue } from '../../store/browser/relayed-calls.js';
import { createSessionRegistry } from '../../store/browser/sessions.js';
import { createSignInStore } from '../../store/browser/sign-ins.js';
import { startForgetting } from '../../team/saved-sign-ins.js';
import type { Services } from '../services.js';

export async function setUpBrowser(services: Services, secretsOf: SecretsOf): Promise<BrowserDriver> {
  const { config, db, guard, vault, access, publicUrl, log, files } = services;
  const attach = attachedBrowser(config);
  if (attach) guard.protect(attach.port);
  const holder = randomUUID();
  const machineBytes = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const memory = memoryLimits(machineBytes / 2 ** 20, config.BROWSER_MEMORY_MB);

  const driver = createBrowserDriver({
    guard,
    vault,
    publicUrl,
    log,
    attach,
    files,
    secretsOf,
    memory,
    signIns: createSignInStore(db, holder),
    currentAccess: access.byMember,
    registry: createSessionRegistry(db, holder),
    queue: createRelayQueue(db, holder),
    hasReplicas: Boolean(config.DATABASE_URL),
    findExecutable: () => config.BROWSER_EXECUTABLE ?? findChromium(config.PATH),
    programDir: join(config.REACHER_DATA_DIR, 'bin'),
    maxSessions: config.BROWSER_MAX_SESSIONS ?? memory.sessions,
    maxPerMember: config.BROWSER_MAX_PER_MEMBER,
    idleMs: config.BROWSER_IDLE_SECONDS * 1_000,
    commandMs: config.BROWSER_COMMAND_SECONDS * 1_000,
    dryRun: config.DRY_RUN,
  });
  const forgetting = startForgetting(services, log);
  return { ...driver, close: async () => void (await Promise.all([forgetting.close(), driver.close?.()])) };
}
