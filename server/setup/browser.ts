import type { BrowserDriver } from '../core/ports/browser.js';
import { absent } from './absent.js';
import type { Services } from './services.js';

export async function setUpBrowser(_: Services): Promise<BrowserDriver> {
  return absent;
}
