import type { z } from 'zod';
import { ReacherError } from '../../../core/errors.js';
import { MAX_HOPS } from '../../../core/host.js';
import { parseInput } from '../../../core/input.js';
import { newHostSchema } from '../hosts.js';
import type { Described, Inventory, Omission } from './inventory.js';

/** `[user@]host[:port]`, also as an ssh:// URL. */
const HOP = /^(?:ssh:\/\/)?(?:(.+)@)?(?:\[(.+)\]|([^:]+))(?::(\d+))?$/i;

export interface Planned {
  host: z.infer<typeof newHostSchema>;
  /** Only a jump names it, so a registered host of that name is the one meant, and stays as it is. */
  implied: boolean;
}

interface Placed extends Described {
  /** Null where the file says that there is none. */
  via: string | null | undefined;
  hops: number;
}

/** Turns jumps into `via`, with a host for each bastion, and checks every host. A bastion comes before its hosts. */
export function planHosts({ hosts, describe, omissions }: Inventory): { planned: Planned[]; omissions: Omission[] } {
  const planned = new Map<string, Planned>();
  const declared = new Map(hosts.toReversed().map((host) => [host.name, host]));

  /** `trail` holds the hosts that are waiting for this one's route. */
  function place(host: Described, trail: readonly string[]): Placed {
    const { name, jump } = host;
    if (host.problem) throw cannot(trail.length > 0 ? `its bastion ${name} is left out` : host.problem);
    if (trail.includes(name)) throw cannot('its jumps form a loop');
    if (trail.length > MAX_HOPS) throw cannot(`it is more than ${MAX_HOPS} hops away`);
    if (jump === undefined) return { ...host, via: undefined, hops: 0 };
    let last: Placed | undefined;
    for (const hop of jump.toLowerCase() === 'none' ? [] : jump.split(',', MAX_HOPS + 1)) {
      const [, login, bracketed, plain, port] = HOP.exec(hop.trim()) ?? [];
      const known = describe((bracketed ?? plain ?? hop).toLowerCase());
      // A jump that is set for every host also covers the bastion itself.
      if (known.name === name) break;
      last = bastion(known, { login, port }, last, [...trail, name]);
    }
    if (last && last.hops >= MAX_HOPS) throw cannot(`it is more than ${MAX_HOPS} hops away`);
    return { ...host, via: last?.name ?? null, hops: last ? last.hops + 1 : 0 };
  }

  /** Where a jump reaches a host in another way than the file does, that way is a host of its own. */
  function bastion(
    known: Described,
    given: Pick<Described, 'login' | 'port'>,
    before: Placed | undefined,
    trail: string[],
  ): Placed {
    const own = place(known, trail);
    const [login, port] = [given.login ?? own.login, given.port ?? own.port];
    const isDeclared = declared.has(own.name);
    const twin = isDeclared || before ? undefined : hosts.find((it) => isSame(it, { ...own, login, port }));
    if (twin && !trail.includes(twin.name)) return bastion(twin, {}, before, trail);
    const differences = [
      ...(login !== own.login ? [login] : []),
      ...((port ?? '22') !== (own.port ?? '22') ? [port] : []),
      ...(before && before.name !== own.via ? ['via', before.name] : []),
    ];
    const same = isDeclared ? own : hosts.find((it) => isSame(it, own));
    const base = same?.name ?? own.name;
    const name = [base, ...differences]
      .join('-')
      .toLowerCase()
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[._-]+/, '');
    const route = before ? { via: before.name, hops: before.hops + 1 } : {};
    const hop = { ...own, ...route, name, login, port, tags: name === own.name ? own.tags : [] };
    if (declared.has(name) && differences.length > 0)
      throw cannot(`its bastion would be named ${name}, as another host is`);
    add(hop, !declared.has(name));
    return hop;
  }

  function add({ name, address, port, login, os, tags, via }: Placed, implied: boolean): void {
    if (!planned.has(name))
      planned.set(name, { host: parseInput(newHostSchema, { name, address, port, login, os, tags, via }), implied });
  }

  const left: Omission[] = [];
  for (const host of hosts) {
    const before = planned.size;
    try {
      if (declared.get(host.name) !== host) throw cannot('another host has that name, in other letter case');
      add(place(host, []), false);
    } catch (error) {
      if (!(error instanceof ReacherError)) throw error;
      left.push({ what: host.name, why: error.message });
      // A bastion that only this host needed is not wanted either.
      for (const [name, { implied }] of [...planned].slice(before)) if (implied) planned.delete(name);
    }
  }
  return { planned: [...planned.values()], omissions: [...left, ...omissions] };
}

function isSame(a: Described, b: Described): boolean {
  return !a.problem && a.address === b.address && a.port === b.port && a.login === b.login && a.jump === b.jump;
}

function cannot(why: string): ReacherError {
  return new ReacherError('invalid_input', why);
}
