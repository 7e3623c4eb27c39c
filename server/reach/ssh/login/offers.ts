import { LRUCache } from 'lru-cache';
import type { Client, NextAuthHandler } from 'ssh2';
import type { Keys } from '../member-keys.js';
import type { SigningKey } from './authority.js';
import { offerCertificate, type Subject } from './certificate.js';

/** One way to prove who logs in. */
export interface Offer {
  id: string;
  isCertificate: boolean;
  make(client: Client, next: NextAuthHandler): void;
}

/** What is left to offer to one server. Each refusal counts against its MaxAuthTries, which may be as low as one. */
export interface Offers {
  /** Undefined when all have been made. */
  take(): Offer | undefined;
  readonly left: number;
  /** The latest one worked although the server had hung up before it, so it goes first from now on. */
  favourLatest(): void;
}

export type OffersTo = (server: string, subject: Subject, authorities: readonly SigningKey[], keys: Keys) => Offers;

/** Certificates go first, since they put the member's name in the host's log. */
export function createOffers(): OffersTo {
  const favourites = new LRUCache<string, string>({ max: 10_000 });
  return (server, subject, authorities, keys) => {
    const who = JSON.stringify([server, subject.email, subject.login]);
    const isFavourite = ({ id }: Offer): number => Number(id === favourites.get(who));
    const waiting = [
      ...authorities.map(
        (authority): Offer => ({
          id: authority.point.toString('base64'),
          isCertificate: true,
          make: (client) => offerCertificate(client, authority, subject),
        }),
      ),
      ...keys.map(
        ({ fingerprint, parsed }): Offer => ({
          id: fingerprint,
          isCertificate: false,
          make: (_, next) => next({ type: 'publickey', username: subject.login, key: parsed }),
        }),
      ),
    ].sort((a, b) => isFavourite(b) - isFavourite(a));
    let latest: Offer | undefined;
    return {
      take() {
        latest = waiting.shift();
        return latest;
      },
      get left() {
        return waiting.length;
      },
      favourLatest: () => void favourites.set(who, latest?.id),
    };
  };
}
