import { chromium } from 'playwright-core';
import { program } from './programs.ts';

export const hasChromium = Boolean(program('chromium'));

/** A person's browser, which resolves no name but loopback's. */
export function launchChromium(flags = ['--disable-quic']) {
  const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost', ...flags];
  return chromium.launch({ executablePath: program('chromium'), args });
}
