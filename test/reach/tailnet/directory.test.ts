import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createDirectory } from '../../../server/reach/tailnet/directory.ts';
import { withoutOwnDevice } from '../../../server/reach/tailnet/own-device.ts';

const MINUTE = 60_000;
let list, directory;

beforeEach(() => {
  vi.useFakeTimers();
  list = vi.fn(async () => ['first']);
  directory = createDirectory(list, { warn() {} });
});
afterEach(() => {
  directory.close();
  vi.useRealTimers();
});

test('callers share one request, and later ones make none', async () => {
  await Promise.all([directory.devices(), directory.devices({ fresh: true })]);
  expect(await directory.devices()).toEqual(['first']);
  expect(list).toHaveBeenCalledTimes(1);
});

test('a change shows within a minute, without a caller asking the API', async () => {
  await directory.devices();
  list.mockResolvedValue(['second']);
  await vi.advanceTimersByTimeAsync(MINUTE);
  list.mockClear();
  expect(await directory.devices()).toEqual(['second']);
  expect(list).not.toHaveBeenCalled();
});

test('in an outage the list serves for five minutes and no longer', async () => {
  await directory.devices();
  list.mockRejectedValue(new Error('down'));
  await vi.advanceTimersByTimeAsync(4 * MINUTE);
  expect(await directory.devices()).toEqual(['first']);
  await vi.advanceTimersByTimeAsync(2 * MINUTE);
  await expect(directory.devices()).rejects.toThrow('down');
});

test('an unused list is not polled', async () => {
  await directory.devices();
  await vi.advanceTimersByTimeAsync(31 * MINUTE);
  list.mockClear();
  await vi.advanceTimersByTimeAsync(60 * MINUTE);
  expect(list).not.toHaveBeenCalled();
});

test("the device with one of this machine's addresses is Reacher's own", () => {
  const at = (name, ip) => ({ name, fullName: name, hostname: name, ips: [ip] });
  const machine = { tailscale0: [{ address: '100.64.0.7', internal: false }] };
  const other = at('other', '100.64.0.8');
  expect(withoutOwnDevice([at('vps', '100.64.0.7'), other], [], machine)).toEqual([other]);
});
