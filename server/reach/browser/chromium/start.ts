import { spawn } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { ReacherError } from '../../../core/errors.js';
import { connectDevTools, type DevTools } from './devtools.js';
import { pipeLine } from './line.js';
import type { Workspace } from './workspace.js';

/** Chromium's own services cannot all be turned off. They are sent to this reserved name (RFC 2606), and refused. */
export const NOWHERE = 'nowhere.invalid';

const CONFINED = [
  '--proxy-bypass-list=<-loopback>',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--disable-quic',
];

const UNWANTED_FEATURES = [
  'AimEnabled',
  'AutofillServerCommunication',
  'BackForwardCache',
  'HttpsFirstBalancedModeAutoEnable',
  'HttpsUpgrades',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PreconnectToSearch',
  'SpareRendererForSitePerProcess',
  'Translate',
  // The address bar's own pages, which nobody sees, double the work of a start and take a process.
  'WebUIOmniboxAimPopup',
  'WebUIOmniboxPopup',
];

const QUIET = [
  '--headless=new',
  '--window-size=1280,800',
  '--no-first-run',
  '--disable-auto-reload',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-crash-reporter',
  '--disable-dev-shm-usage',
  '--disable-extensions',
  '--disable-gpu',
  '--disable-sync',
  '--password-store=basic',
  '--use-mock-keychain',
  `--disable-features=${UNWANTED_FEATURES.join(',')}`,
  ...['gaia-url', 'gcm-checkin-url', 'component-updater=url-source'].map((flag) => `--${flag}=http://${NOWHERE}`),
];

const PREFERENCES = {
  // A PDF is downloaded, since no command can read Chromium's viewer.
  plugins: { always_open_pdf_externally: true },
  printing: { enabled: false },
  // With 2, Chromium opens no connection ahead of a request.
  net: { network_prediction_options: 2 },
  // A mailto: link would start a program, and a tel: link a prompt that nobody sees and that swallows every click.
  policy: { url_blocklist: ['*'], url_allowlist: ['http:*', 'https:*', 'about:*', 'blob:*', 'data:*'] },
  credentials_enable_service: false,
  profile: { password_manager_leak_detection: false },
  autofill: { profile_enabled: false, credit_card_enabled: false },
  alternate_error_pages: { enabled: false },
  browser: { enable_spellchecking: false },
  safebrowsing: { enabled: false },
  search: { suggest_enabled: false },
  signin: { allowed: false },
};

/** Starts a Chromium whose only way out is the proxy. It is driven through a pipe, and listens on no port. */
export async function startChromium(
  executable: string,
  { dir, env, adopt }: Workspace,
  proxyPort: number,
  signal: AbortSignal,
  onLost: () => void,
  authorities: readonly string[] = [],
): Promise<DevTools> {
  const profile = join(dir, 'profile');
  await mkdir(join(profile, 'Default'), { recursive: true });
  // The preference behind the policy CACertificates: these become roots, and every check on a certificate still runs.
  const certificates = { ca_certificates: authorities.map((pem) => pem.replace(/-----[^-]+-----|\s/g, '')) };
  await writeFile(join(profile, 'Default', 'Preferences'), JSON.stringify({ ...PREFERENCES, certificates }));
  const args = [
    `--user-data-dir=${profile}`,
    `--proxy-server=http://127.0.0.1:${proxyPort}`,
    '--remote-debugging-pipe',
    ...CONFINED,
    ...QUIET,
    // Chromium refuses to run its sandbox as root.
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    'about:blank',
  ];
  signal.throwIfAborted();
  const child = spawn(executable, args, {
    cwd: dir,
    env,
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
  });
  if (child.pid) adopt(child.pid);

  return new Promise((resolve, reject) => {
    let said = '';
    let isUp = false;
    child.on('error', (error) => reject(notStarted(error.message)));
    child.on('close', () => reject(notStarted(said)));
    const [, , stderr, toBrowser, fromBrowser] = child.stdio;
    if (!(toBrowser instanceof Writable && fromBrowser instanceof Readable)) return;
    stderr?.on('error', () => stderr.destroy());
    stderr?.setEncoding('utf8').on('data', (text: string) => {
      said = (said + text).slice(-4_000);
    });
    connectDevTools(pipeLine(toBrowser, fromBrowser), signal, () => isUp && onLost()).then((devTools) => {
      isUp = true;
      resolve(devTools);
    }, reject);
  });
}

function notStarted(said: string): ReacherError {
  const lines = said.trim().split('\n');
  const sandbox = lines.find((line) => /sandbox|namespace/i.test(line));
  return new ReacherError('browser_failed', `Chromium did not start: ${(sandbox ?? lines.at(-1))?.slice(0, 400)}`, {
    hint: sandbox
      ? 'Its sandbox needs user namespaces. An admin can find how to allow them in docs/browser.md.'
      : 'An admin should check the Chromium on the server, and BROWSER_EXECUTABLE.',
  });
}
