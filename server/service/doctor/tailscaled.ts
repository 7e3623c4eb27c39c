import { z } from 'zod';
import { messageOf } from '../../core/errors.js';
import { fail, type Observation, ok } from '../../core/finding.js';
import { readJsonAs } from '../../core/formats/json-reply.js';
import { askSocket } from '../../net/local-socket.js';

const statusSchema = z.object({ BackendState: z.string(), TailscaleIPs: z.array(z.string()).nullish() });
const preferencesSchema = z.object({ ShieldsUp: z.boolean() });

const SEE_LOG = 'Its log says why: fly logs, or docker compose logs tailscale.';
const STATES: Record<string, Observation> = {
  NeedsMachineAuth: fail('The device awaits approval', "Approve it in the tailnet's admin console."),
  NeedsLogin: fail('The device is not logged in', 'Set a new TS_AUTHKEY: this one is used up, expired or wrong.'),
};

/** Asks the userspace tailscaled beside Reacher, through its local API. */
export async function checkTailscaled(socketPath: string): Promise<Observation> {
  async function read<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    const value = readJsonAs(schema, await askSocket(socketPath, `http://local-tailscaled.sock/localapi/v0/${path}`));
    if (!value) throw new Error(`its ${path} cannot be read`);
    return value;
  }

  try {
    const { BackendState: state, TailscaleIPs: addresses } = await read('status?peers=false', statusSchema);
    if (state !== 'Running') return STATES[state] ?? fail(`Its state is ${state}`, SEE_LOG);
    if ((await read('prefs', preferencesSchema)).ShieldsUp) {
      return ok(`It is running as ${addresses?.[0]}, and refuses inbound connections`);
    }
    return fail(
      'It accepts inbound connections, so a peer can reach its SOCKS5 port and dial as Reacher',
      'Run: tailscale set --shields-up',
    );
  } catch (error) {
    return fail(`It does not answer at ${socketPath}: ${messageOf(error)}`, SEE_LOG);
  }
}
