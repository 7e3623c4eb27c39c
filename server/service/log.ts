import { type DestinationStream, pino } from 'pino';
import { redactField } from '../calls/redact.js';
import { loggable } from '../core/errors.js';
import { visible } from '../core/formats/text.js';
import { isWordLike } from '../core/secrets.js';
import type { Log } from '../core/services.js';
import type { Config } from '../settings/config.js';
import { createScrubber } from '../vault/scrubber.js';
import { secretSettings } from './secrets.js';

/** JSON lines on stderr, or readable ones when that is a terminal. */
export function createLog(config: Config, to?: DestinationStream): Log {
  const scrub = createScrubber(secretSettings(config).filter((secret) => !isWordLike(secret)));
  /** An outside error may quote what was sent, and most lines belong to no call that would scrub them. */
  function hidden([name, value]: [string, unknown]): [string, unknown] {
    if (name === 'err') return [name, redactField(loggable(value), scrub, name)];
    return [name, typeof value === 'string' && name !== 'call' ? redactField(value, scrub, name) : value];
  }
  const options = {
    level: config.LOG_LEVEL,
    base: null,
    formatters: {
      level: (level: string) => ({ level }),
      log: (fields: object) => Object.fromEntries(Object.entries(fields).map(hidden)),
    },
  };
  return pino(options, to ?? (process.stderr.isTTY ? terminal : gathering));
}

let lines = '';
function flush(): void {
  process.stderr.write(lines);
  lines = '';
}
process.on('exit', () => lines && flush());

/** A write wakes whoever reads the log, which costs a tenth of a call. So the lines of one turn share a write. */
const gathering: DestinationStream = {
  write(line) {
    if (!lines) setImmediate(flush);
    lines += line;
  },
};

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
