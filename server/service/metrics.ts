import { Hono } from 'hono';
import { bearerOf } from '../auth/bearer.js';
import type { Meter } from '../calls/trail.js';
import type { Config } from '../settings/config.js';
import { sameSecret } from '../vault/tokens.js';

interface Metrics {
  routes: Hono;
  meter?: Meter;
}

export async function setUpMetrics(
  { REACHER_METRICS_TOKEN: token }: Config,
  toolNames: readonly string[],
): Promise<Metrics> {
  if (!token) {
    return {
      routes: new Hono().get('/metrics', (c) => c.text('Set REACHER_METRICS_TOKEN to turn metrics on\n', 404)),
    };
  }

  const { Counter, collectDefaultMetrics, Histogram, Registry } = await import('prom-client');
  const register = new Registry();
  const registers = [register];
  collectDefaultMetrics({ register });
  const calls = new Counter({
    name: 'reacher_calls_total',
    help: 'Calls that have ended',
    labelNames: ['tool', 'outcome'],
    registers,
  });
  const seconds = new Histogram({
    name: 'reacher_call_duration_seconds',
    help: 'How long calls took',
    labelNames: ['tool'],
    buckets: [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 50],
    registers,
  });
  const lostRows = new Counter({
    name: 'reacher_audit_failures_total',
    help: 'Audit rows of calls that could not be written',
    registers,
  });

  return {
    meter: {
      ended(name, outcome, ms) {
        // A caller can send any name, and each label value costs memory for good.
        const tool = toolNames.includes(name) ? name : 'unknown';
        calls.inc({ tool, outcome });
        seconds.observe({ tool }, ms / 1000);
      },
      rowLost: () => lostRows.inc(),
    },
    routes: new Hono().get('/metrics', async (c) =>
      sameSecret(bearerOf(c.req.header('authorization')) ?? '', token)
        ? c.text(await register.metrics(), 200, { 'content-type': register.contentType })
        : c.text('Send REACHER_METRICS_TOKEN as a bearer token\n', 401, { 'www-authenticate': 'Bearer' }),
    ),
  };
}
