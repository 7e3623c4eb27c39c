import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';

interface Cost {
  N: number;
  r: number;
  p: number;
}

// One of OWASP's equivalent scrypt settings. It takes 32 MiB.
export const COST: Cost = { N: 2 ** 15, r: 8, p: 3 };

let lastTurn: Promise<unknown> = Promise.resolve();

/** One at a time, which bounds their memory, and leaves the rest of Node's thread pool to DNS and zlib. */
function derive(password: string, salt: string, cost: Cost): Promise<Buffer> {
  const run = (): Promise<Buffer> =>
    new Promise((resolve, reject) => {
      scrypt(password.normalize('NFKC'), salt, 32, { ...cost, maxmem: 256 * cost.N * cost.r }, (error, key) =>
        error ? reject(error) : resolve(key),
      );
    });
  const derived = lastTurn.then(run);
  lastTurn = derived.catch(() => {});
  return derived;
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString('base64url');
  const key = await derive(password, salt, COST);
  return ['scrypt', COST.N, COST.r, COST.p, salt, key.toString('base64url')].join('$');
}

/** Takes as long without a stored hash, so that timing does not tell who has an account. */
export async function verifyPassword(password: string, stored: string | null | undefined): Promise<boolean> {
  const [, N = COST.N, r = COST.r, p = COST.p, salt = '', expected] = stored?.split('$') ?? [];
  const key = await derive(password, salt, { N: Number(N), r: Number(r), p: Number(p) });
  return expected !== undefined && timingSafeEqual(key, Buffer.from(expected, 'base64url'));
}
