import { issue, startGithub } from '../support/github.ts';
import { sendJson, startUpstream } from '../support/loopback.ts';
import { startPostgres } from '../support/postgres.ts';
import { OWNER, postgresSettings, startReacher } from '../support/reacher.ts';
import { startSshd } from '../support/sshd.ts';
import { device, startTailscale } from '../support/tailscale.ts';

const METRICS_TOKEN = 'the-token-of-the-soak';
const ITEMS = Array.from({ length: 1_000 }, (_, id) => ({ id, title: `Item ${id}`, user: { login: 'someone' } }));

function answer({ url }, response) {
  if (url.startsWith('/page')) response.setHeader('content-type', 'text/html').end('<h1>Soak</h1><button>Go</button>');
  else if (url === '/reset') response.destroy();
  else if (url !== '/hang') sendJson(response, url === '/large' ? ITEMS : { ok: true });
}

/** Calls on one page or note take turns, so on a slow machine they would queue until they time out. */
function oneAtATime(call) {
  let running;
  return (n) => {
    if (running) return undefined;
    running = call(n).finally(() => {
      running = undefined;
    });
    return running;
  };
}

/** A server with something behind each tool, and one round of calls. Each throws unless it ends as it should. */
export async function startMix(cleanUp) {
  async function started(starting) {
    const part = await starting;
    cleanUp.push(part.remove ?? part.stop);
    return part;
  }
  const postgres = await started(startPostgres({ durable: true }));
  const [api, sshd] = [await started(startUpstream(answer)), await started(startSshd())];
  const [github, tailscale] = [await started(startGithub()), await started(startTailscale([device('laptop')]))];
  Object.assign(github, { hits: [issue(1), issue(2)], searchesLeft: Number.POSITIVE_INFINITY });
  const note = github.add({ 'cc--soak.md': 'A note' });
  const env = {
    ...(await postgresSettings(postgres.url)),
    ...github.env,
    ...tailscale.env,
    PROXY_ALLOWED_DOMAINS: api.origin,
    REACHER_RATE_LIMIT: '100000',
    REACHER_METRICS_TOKEN: METRICS_TOKEN,
    NODE_OPTIONS: "--expose-gc --import=data:text/javascript,process.on('SIGUSR2',()=>gc())",
  };
  const reacher = await started(startReacher({ env }));
  const owner = await reacher.member(OWNER);
  await sshd.register(reacher, 'web', [owner]);
  await reacher.rule('allow', { member: OWNER, host: 'web' });
  await reacher.rule('allow', { member: OWNER, site: api.origin });

  async function call(tool, args, code = undefined) {
    const result = await owner.call(tool, args);
    if (result.success === !code && result.code === code) return result;
    throw new Error(`${tool}: ${result.code}: ${result.error ?? result.stderr}`);
  }
  const get = (path, args, code) => call('fetch_external', { url: api.origin + path, ...args }, code);
  const browse = (n) => call('browser', { command: `open ${api.origin}/page/${n}\nsnapshot -i` });
  await browse(0);

  const everyday = [
    (n) => get(`/small/${n}`),
    (n) => get('/small', { method: 'POST', body: { n } }),
    () => get('/large', { pick: ['id'] }),
    () => call('ssh_exec', { hostname: 'web', command: 'echo soak' }),
    () => call('tailscale_status', {}),
    (n) => call('github_search', { type: 'prs', repo: `o/r${n}` }),
    () => call('gist_kb', { action: 'get', id: note.id }),
    () => call('fetch_external', { url: 'http://127.0.0.1:9/' }, 'domain_not_allowed'),
  ];
  const rare = [
    oneAtATime(browse),
    async () => get('/large', { cursor: (await get('/large')).cursor }),
    () => get('/reset', { method: 'POST' }, 'connection_lost'),
    oneAtATime((n) => call('gist_kb', { action: 'update', id: note.id, content: `Round ${n}` })),
    async function job() {
      const { job } = await call('ssh_exec', { hostname: 'web', command: 'sleep 0.3; echo done', wait: 0 });
      if (job) await call('ssh_exec', { job });
    },
    async function leave() {
      const params = { name: 'fetch_external', arguments: { url: `${api.origin}/hang` } };
      const reply = await reacher
        .rpc(owner.token, 'tools/call', params, { signal: AbortSignal.timeout(300) })
        .catch(() => {});
      if (reply) throw new Error(`A hanging call was answered: ${await reply.text()}`);
    },
  ];
  const headers = { authorization: `Bearer ${METRICS_TOKEN}` };
  return {
    reacher,
    collectGarbage: () => process.kill(reacher.pid, 'SIGUSR2'),
    calls: rare.flatMap((it) => [it, ...everyday]),
    metrics: async () => (await fetch(`${reacher.url}/metrics`, { headers })).text(),
  };
}
