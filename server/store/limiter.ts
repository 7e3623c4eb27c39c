import { RateLimiterMemory, RateLimiterRes } from 'rate-limiter-flexible';
import { ReacherError } from '../core/errors.js';
import type { Limit, Limiter } from '../core/services.js';

export function createLimiter({ what, points, seconds }: Limit): Limiter {
  const counts = new RateLimiterMemory({ points, duration: seconds });
  return {
    async take(key) {
      await counts.consume(key).catch((refusal: unknown) => {
        if (!(refusal instanceof RateLimiterRes)) throw refusal;
        const wait = Math.ceil(refusal.msBeforeNext / 1000);
        throw new ReacherError('rate_limited', `Too many ${what}: the limit is ${points} in ${seconds} s`, {
          hint: `Try again in ${wait} s.`,
          fields: { retry_after: wait },
        });
      });
    },
    async refund(key) {
      await counts.reward(key);
    },
  };
}
