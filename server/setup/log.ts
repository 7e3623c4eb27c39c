import { pino } from 'pino';
import type { Config } from '../config.js';
import { loggable } from '../core/errors.js';
import type { Log } from '../core/services.js';

export function createLog({ LOG_LEVEL }: Config): Log {
  return pino({ level: LOG_LEVEL, serializers: { err: loggable } }, pino.destination({ dest: 2, sync: true }));
}
