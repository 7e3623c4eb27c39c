// fetch_external with OAuth, rules, scrubbing and the durable audit, beside its 1 KB upstream called directly and a
// plain SDK proxy.
import { startPostgres } from '../support/postgres.ts';
import { AT_ONCE, cleanUp, mcpSender, megabytes, printTargets, race, sender, startPeer, startTeam } from './load.ts';

const SIZE = `select pg_total_relation_size('audit')::float / count(*) as bytes from audit where kind = 'call'`;

try {
  const postgres = await startPostgres({ durable: true });
  cleanUp.push(postgres.remove);
  const [upstream, proxy] = [await startPeer('upstream'), await startPeer('baseline')];
  const team = await startTeam(postgres, upstream);
  const idle = megabytes(team.pid);

  const [, baseline, ours] = await race({
    direct: { ...upstream, send: sender(upstream.url, { method: 'GET', path: '/items' }) },
    baseline: { ...proxy, send: mcpSender(proxy.url, upstream, 'unused') },
    reacher: team,
  });
  const [{ bytes }] = await team.sql(SIZE);
  printTargets([
    ['calls/s, to the baseline', ours.rate / baseline.rate, '>=', 2],
    ['median, to the baseline', ours.ms / baseline.ms, '<=', 1.2],
    ['database bytes for a call', bytes, '<=', 1_200],
    ['MB idle', idle, '<=', 150],
    [`MB at ${AT_ONCE} at once`, ours.mb, '<=', 300],
  ]);
} finally {
  for (const step of cleanUp.reverse()) await step();
}
