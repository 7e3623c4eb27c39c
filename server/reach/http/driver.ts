import { listNames } from '../../core/ports/driver.js';
import type { HttpDriver } from '../../core/ports/http.js';
import { rulesOn } from '../../core/rule.js';
import type { HttpClient } from './client.js';

export function createHttpDriver(client: HttpClient): HttpDriver {
  return {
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
  };
}
