import { ReacherError } from '../../core/errors.js';
import type { Account } from './accounts.js';
import type { Keys } from './member-keys.js';

/** What a server had told us by the time that a login failed. */
export interface Heard {
  /** Its first bytes, one in each character. They hold its version line and the algorithms that it offers. */
  opening: string;
  /** Whether the keys were exchanged, so that the login itself had begun. */
  proved: boolean;
  /** The text that it asked to have shown. */
  banner: string;
  /** The ways of logging in that it would still take. */
  methods: readonly string[];
  /** It accepted a key, and wants more. */
  partly: boolean;
}

/** ssh2's names for what it could not agree on, with the place of the server's list in KEXINIT (RFC 4253, section 7.1). */
const ALGORITHMS = [
  { named: 'key exchange', what: 'key exchange', list: 0, current: 'curve25519-sha256' },
  { named: 'host key', what: 'kind of host key', list: 1, current: 'ssh-ed25519' },
  { named: 'cipher', what: 'cipher', list: 2, current: 'aes256-ctr' },
  { named: 'MAC', what: 'MAC', list: 4, current: 'hmac-sha2-256' },
];
const KEXINIT_HEADER_BYTES = 22;
/** What OpenSSH hangs up with at MaxAuthTries. */
export const TOO_MANY = /too many authentication failures/i;

/** Names the cause of a login that ended with `why`, which is ssh2's message, or undefined when every key was refused. */
export function loginFailure(account: Account, keys: Keys, heard: Heard, why: string | undefined): ReacherError {
  const version = /^SSH-.*/m.exec(heard.opening)?.[0];
  if (heard.proved && (/^SSH-2.0-Tailscale/.test(version ?? '') || /^tailscale: /m.test(heard.banner))) {
    return tailscaleRefused(account, heard);
  }
  if (why === undefined || TOO_MANY.test(why)) return refused(account, keys, heard);
  const { host, address, port, id, legacyAlgorithms } = account.machine;
  const failed = (cause: string, hint: string): ReacherError =>
    new ReacherError('handshake_failed', `No SSH login to ${host} came about: ${cause}`, {
      hint: `Nothing was run. ${hint}`,
    });

  if (!version) {
    const said = shown(heard.opening.split('\n')[0] ?? '');
    if (/^(Not allowed at this time|Exceeded MaxStartups)/.test(said)) {
      return failed(
        `it turns Reacher's address away for now ("${said}")`,
        'OpenSSH does that as a penalty after failed logins by any member (PerSourcePenalties), and while too many ' +
          'logins are under way (MaxStartups). Wait a minute and try again. A penalty lasts ten minutes at most, and ' +
          "an admin can put Reacher's address in PerSourcePenaltyExemptList.",
      );
    }
    const listens = `Check that an SSH server listens on port ${port}`;
    if (said) return failed(`what answers there is not SSH ("${said.slice(0, 80)}")`, `${listens}.`);
    return failed(
      /timed out/i.test(why) ? 'it took the connection and said nothing' : 'it closed the connection without a word',
      `${listens}, and that no firewall, fail2ban or hosts.deny there turns Reacher's address away.`,
    );
  }
  if (/^SSH-1\.(?!99)/.test(version)) return failed('it speaks only SSH 1', 'Reacher needs SSH 2: update that server.');
  const missing = why.includes('no matching') && ALGORITHMS.find(({ named }) => why.includes(named));
  if (missing) {
    const command = id.via === 'registered' ? `edit ${host}` : `add ${host} --address ${address}`;
    const legacy = ` For old equipment, an admin can run: reacher host ${command} --legacy-algorithms`;
    return failed(
      `it offers no ${missing.what} that Reacher accepts, only ${shown(offered(heard.opening, missing.list))}`,
      `Have its SSH server offer a current one, such as ${missing.current}.${legacyAlgorithms ? '' : legacy}`,
    );
  }
  return failed(
    `${shown(why)}${saidBy(heard)}`,
    `Its SSH server (${shown(version)}) answered, so the address and port are right. Its log has the cause.`,
  );
}

function refused({ machine: { host, os }, login }: Account, [{ publicKey }]: Keys, heard: Heard): ReacherError {
  const message = `${host} refused the login ${login}${saidBy(heard)}`;
  const methods = shown(heard.methods.join(' or '));
  if (heard.partly) {
    return new ReacherError('login_failed', `${message}: it accepted the key, and then asked for ${methods}`, {
      hint: `Reacher logs in with a key alone. An admin of ${host} can allow that for ${login} (AuthenticationMethods).`,
    });
  }
  if (methods && !heard.methods.includes('publickey')) {
    return new ReacherError('login_failed', `${message}: it takes no keys, only ${methods}`, {
      hint: `Reacher logs in with a key alone. An admin of ${host} can turn that on (PubkeyAuthentication yes).`,
    });
  }
  const file =
    os === 'windows'
      ? `.ssh\\authorized_keys in ${login}'s profile (for an administrator, C:\\ProgramData\\ssh\\administrators_authorized_keys)`
      : `~${login}/.ssh/authorized_keys`;
  return new ReacherError('login_failed', message, {
    hint:
      `Check that the account exists. An admin can have ${host} trust the team's certificates for ${login}, which lets ` +
      `every member in: see reacher ssh-ca. For you alone, add this line to ${file} on ${host}: ${publicKey}`,
    fields: { public_key: publicKey },
  });
}

function tailscaleRefused({ machine: { host }, login }: Account, heard: Heard): ReacherError {
  return new ReacherError('login_failed', `Tailscale SSH on ${host} refused the login ${login}${saidBy(heard)}`, {
    hint:
      `Tailscale SSH reads no keys. The account must exist on ${host}, and the "ssh" section of the tailnet's policy ` +
      `must let Reacher's own node in as ${login}. A tagged node cannot reach a person's device this way.`,
  });
}

export function loginPending({ machine }: Account, url: string): ReacherError {
  return new ReacherError('login_pending', `${machine.host} wants a person to confirm this login at ${url}`, {
    hint: 'Nothing was run. The address comes from the host: show it to the user, then repeat the call.',
    fields: { login_url: url },
  });
}

/** Gives a failure to connect the next step that fits an SSH server, unless it has one. */
export function dialFailure({ machine: { host, port } }: Account, error: unknown): unknown {
  if (!(error instanceof ReacherError) || error.hint) return error;
  const address = `An admin can correct the address with: reacher host edit ${host} --address ADDRESS`;
  const hints: Partial<Record<ReacherError['code'], string>> = {
    connection_refused: `Check that an SSH server runs on ${host}, and that ${port} is its port.`,
    unreachable: `Check that ${host} is up, and that its firewall lets Reacher's address in on port ${port}.`,
    dns_failed: `The name must resolve where Reacher runs. ${address}`,
    address_refused: address,
  };
  const hint = `Nothing was run. ${hints[error.code] ?? ''}`.trim();
  return new ReacherError(error.code, error.message, { hint, fields: error.fields, cause: error });
}

function offered(opening: string, list: number): string {
  const bytes = Buffer.from(opening.replace(/^[\s\S]*?SSH-.*\r?\n/, ''), 'latin1');
  const lengthAt = (at: number): number => (at + 4 <= bytes.length ? bytes.readUInt32BE(at) : 0);
  let at = KEXINIT_HEADER_BYTES;
  for (let skipped = 0; skipped < list; skipped++) at += 4 + lengthAt(at);
  const names = bytes.toString('latin1', at + 4, at + 4 + lengthAt(at)).split(',');
  return names.filter((name) => !/^(kex-strict|ext-info)-/.test(name)).join(', ');
}

const saidBy = ({ banner }: Heard): string => (banner.trim() ? ` (it said: "${shown(banner.slice(-300))}")` : '');

const shown = (text: string): string =>
  text
    .replace(/[\p{C}\s]+/gu, ' ')
    .trim()
    .slice(0, 300);
