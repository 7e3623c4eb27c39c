import type { Call } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import type { Drivers } from '../../core/ports/index.js';
import { type Api, type ApiDependencies, openApi } from './api.js';
import { githubConnection } from './connection.js';
import { searchGithub } from './search.js';
import { searchEndpoint } from './search-query.js';

const SET_UP = 'An admin adds a connection with the github preset and a rule for it, or sets GITHUB_TOKEN.';

export interface GithubDependencies extends ApiDependencies {
  apiUrl: string;
}

export function apiFor(dependencies: GithubDependencies, call: Call): Api {
  const github = githubConnection(call.access, dependencies.apiUrl);
  if (!github) throw new ReacherError('not_configured', 'You have no GitHub connection', { hint: SET_UP });
  return openApi(dependencies, github, call);
}

export function createGithubDriver(dependencies: GithubDependencies): Drivers['github'] {
  return {
    resolve({ search }, call) {
      const endpoint = searchEndpoint(search);
      return [apiFor(dependencies, call).actionOf(endpoint)];
    },
    open: (call) => ({ search: (search) => searchGithub(apiFor(dependencies, call), search) }),
    describe(access) {
      const github = githubConnection(access, dependencies.apiUrl);
      return github?.open ? `Uses ${github.connection.name}.` : 'Not set up: needs a GitHub connection and a rule.';
    },
  };
}
