import { LRUCache } from 'lru-cache';
import type { Call } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import { GISTS } from '../../core/notes/note.js';
import type { Leases } from '../../core/ports/github.js';
import type { Gists } from '../../core/ports/notes.js';
import type { Log } from '../../core/services.js';
import type { Api } from './api.js';
import { githubConnection } from './connection.js';
import { apiFor, type GithubDependencies } from './driver.js';
import { plannedFor } from './endpoints.js';
import { revisionOf, titlesOf } from './gist.js';
import { type GistSources, openGistReader } from './gist-reader.js';
import { searchGists } from './gist-search.js';
import { createNote, deleteNote, editNote, type GistSession } from './gist-writes.js';
import { exclusivelyFor } from './lease.js';

const MB = 1024 * 1024;

interface Dependencies extends GithubDependencies {
  leases: Leases;
  log: Log;
}

export function createGists(dependencies: Dependencies): Gists {
  const { apiUrl, client } = dependencies;
  const sources: GistSources = {
    dispatcherFor: client.dispatcherFor,
    pages: new LRUCache({ maxSize: 2 * MB }),
    contents: new LRUCache({ maxSize: 8 * MB }),
  };

  /** Unsigned, GitHub would answer with everyone's public gists. */
  function signedApiFor(call: Call): Api {
    const api = apiFor(dependencies, call);
    if (!api.open || client.signs(api.connection, call, 'github')) return api;
    throw new ReacherError('credential_missing', `You have no credential for ${api.connection.name}`, {
      hint: `Add a token that may read and write gists at ${api.credentialUrl}`,
    });
  }

  function sessionFor(call: Call): GistSession {
    const api = signedApiFor(call);
    return { api, reader: openGistReader(sources, api), exclusively: exclusivelyFor(dependencies, call) };
  }

  return {
    isSetUp(call) {
      const github = githubConnection(call.access, apiUrl);
      return github?.open === true && client.signs(github.connection, call, 'github');
    },
    areShared: (call) => client.signsAsTeam(apiFor(dependencies, call).connection, call, 'github'),
    actionsOf: (request, call) => plannedFor(request).map(signedApiFor(call).actionOf),
    list: async (call) =>
      (await sessionFor(call).reader.list()).map((gist) => {
        const { id, description, created_at, updated_at } = gist;
        return { id, scope: GISTS, description, files: titlesOf(gist), created_at, updated_at };
      }),
    search: (terms, call) => searchGists(sessionFor(call).reader, call, terms),
    async answer(asked, call) {
      const session = sessionFor(call);
      if (asked.action === 'create') return createNote(session, asked);
      if (asked.action === 'delete') return deleteNote(session, asked);
      if (asked.action !== 'get') return editNote(session, asked);
      const { reader } = session;
      const { gist, files } = await reader.whole(await reader.gist(await reader.idOf(asked), asked), asked);
      const { id, description, created_at, updated_at } = gist;
      return { id, description, created_at, updated_at, revision: revisionOf(description, files), files };
    },
  };
}
