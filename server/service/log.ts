import { type DestinationStream, pino } from 'pino';
import { loggable } from '../core/errors.js';
import { visible } from '../core/formats/text.js';
import type { Log } from '../core/services.js';
import type { Config } from '../settings/config.js';

/** JSON lines on stderr, or readable ones when that is a terminal. */
export function createLog({ LOG_LEVEL }: Config, to?: DestinationStream): Log {
  const options = {
    level: LOG_LEVEL,
    base: null,
    serializers: { err: loggable },
    formatters: { level: (level: string) => ({ level }) },
  };
  return pino(options, to ?? (process.stderr.isTTY ? terminal : process.stderr));
}

const terminal: DestinationStream = {
  write(line) {
    const { time, level, msg, ...fields } = JSON.parse(line);
    const pairs = Object.entries(fields).map(
      ([name, value]) => `${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
    );
    const clock = new Date(time).toTimeString().slice(0, 8);
    process.stderr.write(`${visible([clock, String(level).padEnd(5), msg, ...pairs].join(' '))}\n`);
  },
};
