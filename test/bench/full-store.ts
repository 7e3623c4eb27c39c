// fetch_external with 1,000 members, 10,000 rules and a million audit rows, beside the same on an empty store.
import { startPostgres } from '../support/postgres.ts';
import { cleanUp, printTargets, race, startPeer, startTeam } from './load.ts';

const FILL = `
  insert into members (email, role) select 'member' || n || '@example.com', 'member' from generate_series(1, 999) n;
  insert into rules (effect, member_id, target, admin_approval)
    select 'allow', id, jsonb_build_object('kind', 'connection', 'connection', 'api', 'path', '/other/' || n || '/**'), false
    from members, generate_series(1, 10) n;
  insert into audit (chain, seq, at, kind, action, call_id, member, target, verdict, detail, words, hash)
    select 'filler', n, now() - (1000000 - n) * interval '5 seconds', 'call', 'fetch_external', gen_random_uuid(),
      'member' || n % 999 || '@example.com', 'api', 'allow', repeat(md5(n::text), 8), 'api get item' || n % 5000, md5(n::text)
    from generate_series(1, 1000000) n;`;

try {
  const postgres = await startPostgres({ durable: true });
  cleanUp.push(postgres.remove);
  const upstream = await startPeer('upstream');
  const teams = { empty: await startTeam(postgres, upstream), full: await startTeam(postgres, upstream) };
  for (const statement of [FILL, 'vacuum analyze', 'checkpoint']) await teams.full.sql(statement);

  const [empty, full] = await race(teams);
  printTargets([
    ['calls/s, to an empty store', full.rate / empty.rate, '>=', 0.9],
    ['median, to an empty store', full.ms / empty.ms, '<=', 1.1],
  ]);
} finally {
  for (const step of cleanUp.reverse()) await step();
}
