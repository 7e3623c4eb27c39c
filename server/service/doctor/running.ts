import { type Finding, ok, warn } from '../../core/finding.js';
import type { Services } from '../services.js';

/** The running service's checks. Those who ask during a run share it, so that there is one Chromium at most. */
export function setUpDoctor(services: Services): () => Promise<Finding[]> {
  let running: Promise<Finding[]> | undefined;
  async function run(): Promise<Finding[]> {
    const { checkParts } = await import('./parts.js');
    const findings = [settingsInUse(services.config), ...(await checkParts(services, services.store))];
    const hasStore = findings.some(({ check, status }) => check === 'database' && status === 'ok');
    if (!hasStore || services.config.REACHER_OAUTH_ISSUER) return findings;
    const { checkClientDocuments } = await import('./clients.js');
    return [...findings, await checkClientDocuments(services)];
  }
  return () => {
    running ??= run().finally(() => {
      running = undefined;
    });
    return running;
  };
}

export function settingsInUse({ unused, DRY_RUN }: Services['config']): Finding {
  const check = 'settings';
  if (unused.length === 0) return { check, ...ok(`They are valid${DRY_RUN ? ', and DRY_RUN is on' : ''}`) };
  return { check, ...warn(`These have no effect: ${unused.join(', ')}`, 'Correct their names, or remove them.') };
}
