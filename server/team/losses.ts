import type { Actor } from '../core/member.js';
import { describeRule } from '../core/rule.js';
import type { Db } from '../store/engine/db.js';
import { allHoldings, type Holding } from '../store/holdings.js';
import { allRules } from '../store/rules.js';

const NOUNS: Record<Holding['kind'], (name: string) => string> = {
  connection: (name) => `credential for ${name}`,
  ssh: () => 'SSH key',
  site: (name) => `password of the site login ${name}`,
  'site-user': (name) => `user name of the site login ${name}`,
  'site-totp': (name) => `setup key of the site login ${name}`,
  mcp: (name) => `token "${name}"`,
  admin: (name) => `admin token "${name}"`,
  session: () => 'sessions in the console',
  link: (name) => `unused ${name} link`,
  password: () => 'password',
  'second-factor': () => 'second factor and recovery codes',
  identity: (name) => `link to the account at ${name}`,
  client: (name) => `connected client ${name}`,
  notes: (count) => `own notes (${count})`,
  'sign-in': (session) => `sign-ins saved in the browser session ${session}`,
  own: (name) => `own connection ${name}`,
  group: (name) => `group ${name}`,
  pin: (name) => `pinned key of ${name}`,
};

function describe({ kind, name, member }: Holding, actor: Actor): string {
  const noun = NOUNS[kind](name);
  if (member === null) return `The ${kind === 'connection' ? 'shared ' : ''}${noun}`;
  return member === actor.member?.email ? `Your ${noun}` : `${member}'s ${noun}`;
}

/**
 * Call it before a change, and what it returns after. The store is compared with itself, so the list also has what
 * goes by a cascade. Denies come first, since to lose one opens something.
 */
export async function watchLosses(db: Db, actor: Actor): Promise<() => Promise<string[]>> {
  const [rules, holdings] = [await allRules(db), await allHoldings(db)];
  return async () => {
    const left = new Set([...(await allRules(db)), ...(await allHoldings(db))].map(({ id }) => id));
    const isGone = ({ id }: { id: string }): boolean => !left.has(id);
    const lostRules = rules.filter(isGone).sort((a, b) => Number(b.effect === 'deny') - Number(a.effect === 'deny'));
    return [
      ...lostRules.map((rule) => `The rule: ${describeRule(rule)}`),
      ...new Set(holdings.filter(isGone).map((holding) => describe(holding, actor))),
    ];
  };
}
