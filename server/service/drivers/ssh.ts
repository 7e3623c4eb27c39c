import { hkdfSync } from 'node:crypto';
import { hidePrivateKeys } from '../../calls/redact/private-keys.js';
import { redactText } from '../../calls/redact.js';
import type { SecretsOf } from '../../core/call.js';
import type { DeviceDirectory } from '../../core/ports/tailnet.js';
import { createSshDriver } from '../../reach/ssh/driver.js';
import type { PrivateKey } from '../../reach/ssh/private-key.js';
import { createTranscriptStore } from '../../store/audit/transcripts.js';
import { usableConnections } from '../../store/connections.js';
import { credentialsFor } from '../../store/credentials.js';
import { createPinStore } from '../../store/host-keys.js';
import { allHosts } from '../../store/hosts.js';
import { createJobStore } from '../../store/jobs.js';
import { memberById } from '../../store/members.js';
import { authorityKeys } from '../../store/ssh-authority.js';
import { ensureSshKey, storedSshKey } from '../../store/ssh-keys.js';
import type { Services } from '../services.js';

export function setUpSsh(
  services: Services,
  directory: DeviceDirectory,
  ownerKey: PrivateKey | undefined,
  secretsOf: SecretsOf,
): ReturnType<typeof createSshDriver> {
  const { config, db, vault, audit, guard, log } = services;
  return createSshDriver({
    guard,
    vault,
    log,
    directory,
    ownerKey,
    output: services.budget.arrivals,
    supplies: {
      files: services.files,
      hidePrivateKeys,
      revisionKey: Buffer.from(hkdfSync('sha256', services.keyring.data, '', 'file revisions', 32)),
    },
    pins: createPinStore(db, audit),
    jobs: createJobStore(db, vault, audit),
    async ownerOf({ memberId }) {
      const member = await memberById(db, memberId);
      const [hosts, connections] = [await allHosts(db), await usableConnections(db, services.environment)];
      return member && { member, rules: [], hosts, connections, credentials: await credentialsFor(db, memberId) };
    },
    transcripts: createTranscriptStore(db, vault),
    redact: (text, access) => redactText(text, secretsOf(access).scrub, Number.POSITIVE_INFINITY),
    keys: {
      authority: () => authorityKeys(db),
      stored: (memberId) => storedSshKey(db, memberId),
      ensure: (key) => ensureSshKey(db, key),
    },
    proxy: config.TS_SOCKS5_SERVER,
    defaultLogin: config.SSH_DEFAULT_USER,
    devicePort: config.SSH_TAILNET_PORT,
    allowedDirs: config.SSH_ALLOWED_DIRS,
  });
}
