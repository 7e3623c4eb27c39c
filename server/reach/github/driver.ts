import { LRUCache } from 'lru-cache';
import type { Call } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import type { Leases, NoteRequest } from '../../core/ports/github.js';
import type { Drivers } from '../../core/ports/index.js';
import type { Log } from '../../core/services.js';
import type { Agents } from '../../net/agents.js';
import { type Api, type ApiDependencies, openApi } from './api.js';
import { githubConnection } from './connection.js';
import { plannedFor } from './endpoints.js';
import { type GistSources, openGistReader } from './gist-reader.js';
import { exclusivelyFor } from './lease.js';
import { answerNotes } from './notes.js';
import { searchGithub } from './search.js';
import { searchEndpoint } from './search-query.js';

const SET_UP = 'An admin adds a connection with the github preset and a rule for it, or sets GITHUB_TOKEN.';

interface Dependencies extends ApiDependencies {
  apiUrl: string;
  agents: Agents;
  leases: Leases;
  log: Log;
}

export function createGithubDriver(dependencies: Dependencies): Drivers['github'] {
  const { apiUrl, agents, client } = dependencies;
  const sources: GistSources = {
    agents,
    pages: new LRUCache({ maxSize: 4_000_000 }),
    contents: new LRUCache({ maxSize: 12_000_000 }),
  };

  function apiFor(call: Call): Api {
    const github = githubConnection(call.access, apiUrl);
    if (!github) throw new ReacherError('not_configured', 'You have no GitHub connection', { hint: SET_UP });
    return openApi(dependencies, github, call);
  }

  function refuseSecrets(request: NoteRequest, call: Call): void {
    for (const [field, text] of Object.entries(request)) {
      if (typeof text !== 'string' || !call.holdsSecret(text)) continue;
      throw new ReacherError('holds_secret', `The ${field} holds one of your stored secrets, so nothing was sent`, {
        hint: "Leave the secret out: anyone who has a gist's URL can read it.",
      });
    }
  }

  /** Unsigned, GitHub would answer with everyone's public gists. */
  function signedApiFor(call: Call): Api {
    const api = apiFor(call);
    if (!api.open || client.signs(api.connection, call, 'github')) return api;
    throw new ReacherError('credential_missing', `You have no credential for ${api.connection.name}`, {
      hint: `Add a token that may read and write gists at ${api.credentialUrl}`,
    });
  }

  return {
    resolve(planned, call) {
      if ('search' in planned) {
        const endpoint = searchEndpoint(planned.search);
        return [apiFor(call).actionOf(endpoint)];
      }
      return plannedFor(planned.notes).map(signedApiFor(call).actionOf);
    },
    screen(planned, call) {
      if ('notes' in planned) refuseSecrets(planned.notes, call);
    },
    open: (call) => ({
      search: (search) => searchGithub(apiFor(call), search),
      notes(request) {
        refuseSecrets(request, call);
        const api = signedApiFor(call);
        return answerNotes(
          { api, reader: openGistReader(sources, api), exclusively: exclusivelyFor(dependencies, call) },
          request,
        );
      },
    }),
    describe(access) {
      const github = githubConnection(access, apiUrl);
      return github?.open ? `Uses ${github.connection.name}.` : 'Not set up: needs a GitHub connection and a rule.';
    },
  };
}
