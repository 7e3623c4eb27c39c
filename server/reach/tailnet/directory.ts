import type { Device } from '../../core/device.js';
import { messageOf } from '../../core/errors.js';
import type { DeviceDirectory } from '../../core/ports/tailnet.js';
import type { Log } from '../../core/services.js';

const REFRESH_MS = 60_000;
/** Rules match on names and tags, so an older list decides nothing, even while the API is down. */
const MAX_AGE_MS = 5 * 60_000;
/** The list is kept fresh for this long after its last use. */
const IDLE_MS = 30 * 60_000;

/** Keeps the list in memory and refreshes it in the background, so that a command never waits for the API. */
export function createDirectory(list: () => Promise<Device[]>, log: Log): DeviceDirectory & { close(): void } {
  let known: { devices: Device[]; at: number } | undefined;
  let reading: Promise<Device[]> | undefined;
  let usedAt = Number.NEGATIVE_INFINITY;

  function read(): Promise<Device[]> {
    reading ??= list()
      .then((devices) => {
        known = { devices, at: Date.now() };
        return devices;
      })
      .finally(() => {
        reading = undefined;
      });
    return reading;
  }

  const timer = setInterval(() => {
    if (Date.now() - usedAt > IDLE_MS) return;
    read().catch((error: unknown) => log.warn({ error: messageOf(error) }, 'the tailnet could not be listed'));
  }, REFRESH_MS).unref();

  return {
    async devices(options) {
      usedAt = Date.now();
      return known && !options?.fresh && usedAt - known.at <= MAX_AGE_MS ? known.devices : read();
    },
    close: () => clearInterval(timer),
  };
}
