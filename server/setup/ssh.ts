import type { SshDriver } from '../core/ports/ssh.js';
import type { DeviceDirectory } from '../core/ports/tailnet.js';
import { absent } from './absent.js';
import type { Services } from './services.js';

export async function setUpSsh(_: Services, _directory: DeviceDirectory): Promise<SshDriver> {
  return absent;
}
