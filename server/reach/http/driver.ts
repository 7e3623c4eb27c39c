import type { Access } from '../../core/access.js';
import type { Call } from '../../core/call.js';
import type { OwnerSecrets } from '../../core/credential.js';
import { ReacherError } from '../../core/errors.js';
import { payloadOf } from '../../core/formats/media-type.js';
import type { Files } from '../../core/ports/files.js';
import type { HttpDriver, Renewals } from '../../core/ports/http.js';
import type { Limiter, Vault } from '../../core/services.js';
import type { Agents } from '../../net/agents.js';
import type { Guard } from '../../net/guard.js';
import { addressWarning, vetAddress } from './addresses.js';
import { createHttpClient, type HttpClient } from './client.js';
import { createDeliver } from './deliver.js';
import { describeConnections } from './describe.js';
import { createDispatchers, type RelayOf } from './dispatchers.js';
import { createConnector } from './oauth/connect.js';
import { createRenewer } from './oauth/renewal.js';
import { createSigners } from './signer.js';
import { screenUpload, withUpload } from './upload.js';

interface Dependencies {
  agents: Agents;
  relayOf: RelayOf;
  guard: Guard;
  vault: Vault;
  renewals: Renewals;
  ownerSecrets: OwnerSecrets;
  publicUrl: string;
  /** A call of its own, for a request that no tool makes. */
  openCall(access: Access): Call & { close(): void };
  probes: Limiter;
  files: Files;
}

/** It comes with its client, through which the github driver sends too. */
export function createHttpDriver(dependencies: Dependencies): HttpDriver & { client: HttpClient } {
  const { agents, vault, renewals, ownerSecrets, publicUrl, openCall, probes, files } = dependencies;
  const dispatcherFor = createDispatchers(agents, dependencies.relayOf);
  const findSigner = createSigners(vault, ownerSecrets);
  const client = createHttpClient({
    deliver: createDeliver(dispatcherFor, createRenewer({ dispatcherFor, vault, renewals, publicUrl }), files),
    dispatcherFor,
    findSigner,
    publicUrl,
  });
  return {
    client,
    ...createConnector({ dispatcherFor, vault, publicUrl }),
    resolve: async (request, call) => [client.resolve(await withUpload(request, call, files), call, 'fetch')],
    resolvesAlone: ({ pieces }) => !pieces,
    open: (call) => ({
      async send(request) {
        const sendable = await withUpload(request, call, files);
        await screenUpload(sendable);
        return client.send(sendable, call, 'fetch');
      },
    }),
    vet: ({ url }, { access }) => vetAddress(dependencies.guard, access.connections, url),
    addressWarning,
    describe: describeConnections,
    credentialSource(access, connection) {
      const signer = findSigner(access, connection, 'fetch');
      if (!signer?.stored) return signer ? 'environment' : 'none';
      return signer.stored.memberId === null ? 'shared' : 'own';
    },
    async probe(access, request, admit) {
      await probes.take(access.member.id);
      const call = openCall(access);
      try {
        await admit(client.resolve(request, call, 'fetch'));
        const reply = await client.send(request, call, 'fetch');
        const { status, statusText, url, failure, body } = reply;
        return {
          status,
          statusText: call.scrub(statusText),
          url: call.scrub(url),
          failure: failure && { ...failure, error: call.scrub(failure.error) },
          text: call.scrub(body.toString()),
          isPage: payloadOf(reply).kind === 'html',
        };
      } catch (error) {
        if (!(error instanceof ReacherError)) throw error;
        throw new ReacherError(error.code, call.scrub(error.message), { hint: error.hint && call.scrub(error.hint) });
      } finally {
        call.close();
      }
    },
  };
}
