import type { Drivers } from '../core/ports/index.js';
import type { DeviceDirectory } from '../core/ports/tailnet.js';
import { absent } from './absent.js';
import type { Services } from './services.js';

export function setUpTailnet(_: Services): { directory: DeviceDirectory; driver: Drivers['tailnet'] } {
  return { directory: { devices: async () => [] }, driver: absent };
}
