const HEADER = /^#< CLIXML\r?\n/;
const MAX_PENDING_BYTES = 256 * 1024;
const ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };
const RECORD = /<S S="(\w{1,20})">([^<]*)<\/S>|<\/Objs>/g;

export interface Decoder {
  write(bytes: Buffer): Buffer;
  end(): Buffer;
}

/**
 * Windows PowerShell writes its error, warning and other streams to stderr as XML ([MS-PSRP] 2.2.5), mixed with what
 * programs write there. This turns the records into their text as they arrive, and passes the rest on. Strings in here
 * hold one byte in each character.
 */
export function createClixmlDecoder(): Decoder {
  let state: 'start' | 'plain' | 'between' | 'inside' = 'start';
  let pending = '';

  function consume(length: number): string {
    const taken = pending.slice(0, length);
    pending = pending.slice(length);
    return taken;
  }

  /** The text that is certain by now, or undefined when more must arrive first. */
  function step(): string | undefined {
    if (state === 'start') {
      const header = HEADER.exec(pending)?.[0];
      if (!header && '#< CLIXML\r'.startsWith(pending)) return undefined;
      consume(header?.length ?? 0);
      state = header ? 'between' : 'plain';
      return '';
    }
    if (state === 'plain') return consume(pending.length) || undefined;
    if (state === 'between') {
      const at = pending.search(/<Objs |<(?:O(?:b(?:js?)?)?)?$/);
      const text = consume(at < 0 ? pending.length : at);
      if (!pending.startsWith('<Objs ')) return text || undefined;
      state = 'inside';
      return text;
    }
    const [record] = pending.matchAll(RECORD);
    if (!record) return pending.length > MAX_PENDING_BYTES ? consume(pending.length) : undefined;
    const [whole, stream, text = ''] = record;
    consume(record.index + whole.length);
    if (stream === undefined) state = 'between';
    if (stream === undefined || stream.toLowerCase() === 'error') return unescaped(text);
    return `${stream.toUpperCase()}: ${unescaped(text)}\n`;
  }

  return {
    write(bytes) {
      pending += bytes.toString('latin1');
      let decoded = '';
      for (let text = step(); text !== undefined; text = step()) decoded += text;
      return Buffer.from(decoded, 'latin1');
    },
    end: () => Buffer.from(state === 'inside' ? '' : consume(pending.length), 'latin1'),
  };
}

/** A run of `_xHHHH_` is UTF-16, and is decoded whole because two of them may be one character. */
function unescaped(text: string): string {
  return text.replace(/&(lt|gt|amp|quot|apos);|(?:_x[\da-fA-F]{4}_)+/g, (found, name?: string) => {
    if (name) return ENTITIES[name] ?? found;
    const units = Buffer.from(found.replace(/[_x]/g, ''), 'hex').swap16();
    return Buffer.from(units.toString('utf16le')).toString('latin1');
  });
}
