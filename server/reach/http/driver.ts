import type { Access } from '../../core/access.js';
import type { Call } from '../../core/call.js';
import type { OwnerSecrets } from '../../core/credential.js';
import { ReacherError } from '../../core/errors.js';
import { listNames } from '../../core/ports/driver.js';
import type { HttpDriver, Renewals } from '../../core/ports/http.js';
import { rulesOn } from '../../core/rule.js';
import type { Limiter, Vault } from '../../core/services.js';
import type { Agents } from '../../net/agents.js';
import type { HttpClient } from './client.js';
import { createHttpClient } from './client.js';
import { createConnector } from './connect.js';
import { createDeliver } from './deliver.js';
import { createRenewer } from './renewal.js';
import { createSigners } from './signer.js';

interface Dependencies {
  agents: Agents;
  vault: Vault;
  renewals: Renewals;
  ownerSecrets: OwnerSecrets;
  publicUrl: string;
  /** A call of its own, for a request that no tool makes. */
  openCall(access: Access): Call & { close(): void };
  probes: Limiter;
}

/** It comes with its client, through which the github driver sends too. */
export function createHttpDriver(dependencies: Dependencies): HttpDriver & { client: HttpClient } {
  const { agents, vault, renewals, ownerSecrets, publicUrl, openCall, probes } = dependencies;
  const client = createHttpClient({
    deliver: createDeliver(agents, createRenewer({ agents, vault, renewals, publicUrl })),
    findSigner: createSigners(vault, ownerSecrets),
    publicUrl,
  });
  return {
    client,
    ...createConnector({ agents, vault, publicUrl }),
    resolve: (request, call) => [client.resolve(request, call, 'fetch')],
    open: (call) => ({ send: (request) => client.send(request, call, 'fetch') }),
    describe({ rules, connections }) {
      const open = rulesOn('connection', rules).filter(({ effect, target }) => effect !== 'deny' && !target.via);
      const names = new Set(open.map(({ target }) => target.connection));
      const bases = connections
        .filter(({ name }) => names.has(name))
        .map(({ origin, pathPrefix }) => origin.replace('https://', '') + pathPrefix);
      return bases.length > 0
        ? `You can reach: ${listNames(bases, 300)}.`
        : 'No API is open to you yet: an admin adds a connection and a rule.';
    },
    async probe(access, request, admit) {
      await probes.take(access.member.id);
      const call = openCall(access);
      try {
        await admit(client.resolve(request, call, 'fetch'));
        const { status, statusText, body } = await client.send(request, call, 'fetch');
        return { status, statusText: call.scrub(statusText), text: call.scrub(body.toString()) };
      } catch (error) {
        if (!(error instanceof ReacherError)) throw error;
        throw new ReacherError(error.code, call.scrub(error.message), { hint: error.hint && call.scrub(error.hint) });
      } finally {
        call.close();
      }
    },
  };
}
