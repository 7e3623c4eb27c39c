import pg from 'pg';

// COPY's binary format is a header of 19 bytes, and then for each row a count of fields and each field's length and bytes.
const LENGTH_AT = 21;
const VALUE_AT = 25;

/** The one `bytea` that a statement selects. pg reads rows only as text, and hex would double its size and its cost. */
export async function copyBytes(pool: pg.Pool, select: string): Promise<Buffer | undefined> {
  let received = Buffer.alloc(0);
  const text = `copy (${select}) to stdout (format binary)`;
  const query = Object.assign(new pg.Query(text), {
    text,
    handleCopyData({ chunk }: { chunk: Buffer }): void {
      // pg reuses the memory of `chunk`, so it is copied.
      if (!valueIn(received)) received = Buffer.concat([received, chunk]);
    },
  });
  await new Promise<void>((resolve, reject) => pool.query(query, (error) => (error ? reject(error) : resolve())));
  const value = valueIn(received);
  // V8 keeps pg's callbacks, and with them the query and this variable, until a full garbage collection.
  received = Buffer.alloc(0);
  return value;
}

function valueIn(received: Buffer): Buffer | undefined {
  const end = received.length < VALUE_AT ? Infinity : VALUE_AT + received.readUInt32BE(LENGTH_AT);
  return end <= received.length ? received.subarray(VALUE_AT, end) : undefined;
}
