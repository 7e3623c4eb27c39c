import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chmod, copyFile, mkdir, rename } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { delimiter, join, resolve } from 'node:path';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome-stable', 'google-chrome', 'chrome'];
const USUAL_FOLDERS = ['/usr/bin', '/usr/local/bin', '/opt/google/chrome'];
const MAC_APPS = ['Chromium', 'Google Chrome'].map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`);

export const HOW_TO_INSTALL =
  'An admin can install Chromium on the server (apt-get install chromium) or set BROWSER_EXECUTABLE.';

export function findChromium(searchPath: string): string | undefined {
  const folders = [...searchPath.split(delimiter).filter(Boolean), ...USUAL_FOLDERS];
  return [...folders.flatMap((folder) => NAMES.map((name) => resolve(folder, name))), ...MAC_APPS].find(existsSync);
}

/**
 * Copies agent-browser's native binary into `dir`, and returns its path. The package ships it without the
 * executable bit, and node_modules may be read-only. The musl build is static, so it runs on every Linux.
 */
export async function installAgentBrowser(dir: string): Promise<string> {
  const system = process.platform === 'linux' ? 'linux-musl' : process.platform;
  const packaged = createRequire(import.meta.url).resolve(`agent-browser/bin/agent-browser-${system}-${process.arch}`);
  const path = resolve(dir, 'agent-browser');
  // A running copy cannot be written to, but it can be replaced.
  const fresh = join(dir, randomUUID());
  await mkdir(dir, { recursive: true, mode: 0o700 });
  await copyFile(packaged, fresh);
  await chmod(fresh, 0o700);
  await rename(fresh, path);
  return path;
}
