import { startUpstream } from '../../support/loopback.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { createVisitor } from '../../support/visitor.ts';

/** A server with an admin who is signed in, and a connection `api` on which everyone must ask. */
export async function startTeam({ env = {}, store = undefined } = {}) {
  const api = await startUpstream();
  const reacher = await startReacher({ store, env: { REACHER_APPROVAL_WAIT_SECONDS: '0', ...env } });
  await reacher.api('POST', '/connections', { name: 'api', origin: api.origin, private: true });
  await reacher.api('PUT', '/credentials/api', { shared: true, secret: 'the-stored-secret' });
  await reacher.rule('ask', { everyone: true, connection: 'api' });

  async function person(email, options) {
    const member = await reacher.member(email, options);
    const visitor = createVisitor(reacher.url);
    const home = await visitor.join(member.link ?? reacher.ownerLink);
    return {
      ...member,
      visitor,
      /** Through `server`, which may be a replica. */
      post: (path, args = {}, server = reacher) =>
        server.call(member.token, 'fetch_external', { url: api.origin + path, method: 'POST', ...args }),
      /** Resolves to the HTTP status. */
      async decide({ approval_url }, decision) {
        const [, shown = 'nothing'] = /name="shown" value="([^"]+)"/.exec((await visitor.go(approval_url)).html) ?? [];
        return (await visitor.submit(home, { decision, shown }, approval_url)).status;
      },
    };
  }

  return {
    reacher,
    api,
    person,
    admin: await person(OWNER),
    show: ({ approval_url }) => reacher.api('GET', new URL(approval_url).pathname),
    runsOf: (path) => api.requests.filter(({ url }) => url === path).length,
    stop: () => Promise.all([reacher.stop(), api.stop()]),
  };
}
