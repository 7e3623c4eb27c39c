// Small writers of the formats that Reacher reads.
import { buffer } from 'node:stream/consumers';
import { constants, crc32, deflateRawSync, deflateSync } from 'node:zlib';
import { pack } from 'tar-stream';

/** Little-endian fields, each written as its value and its width. */
const fields = (...pairs) =>
  Buffer.concat(
    pairs.map(([value, width]) => {
      const bytes = Buffer.alloc(width);
      bytes.writeUIntLE(value, 0, width);
      return bytes;
    }),
  );

/** APPNOTE.TXT, section 4.3. Names are UTF-8 without the flag that says so, as macOS writes them. */
export function zip(files, { flags = 0 } = {}) {
  const [locals, directory] = [[], []];
  let offset = 0;
  for (const [path, content] of Object.entries(files)) {
    const [name, bytes, packed] = [Buffer.from(path), Buffer.from(content), deflateRawSync(content)];
    const sizes = [crc32(bytes), packed.length, bytes.length].map((value) => [value, 4]);
    const shared = fields([20, 2], [flags, 2], [8, 2], [0, 4], ...sizes, [name.length, 2], [0, 2]);
    directory.push(fields([0x02014b50, 4], [20, 2]), shared, fields([0, 6], [0, 4], [offset, 4]), name);
    locals.push(Buffer.concat([fields([0x04034b50, 4]), shared, name, packed]));
    offset += locals.at(-1).length;
  }
  const [listed, count] = [Buffer.concat(directory), [locals.length, 2]];
  const end = fields([0x06054b50, 4], [0, 4], count, count, [listed.length, 4], [offset, 4], [0, 2]);
  return Buffer.concat([...locals, listed, end]);
}

/** A value of `{link}` is a symbolic link. */
export function tar(files) {
  const archive = pack();
  for (const [name, content] of Object.entries(files)) {
    if (Object.hasOwn(content, 'link')) archive.entry({ name, type: 'symlink', linkname: content.link });
    else archive.entry({ name }, content);
  }
  archive.finalize();
  return buffer(archive);
}

/** One line of text on each page, in hex so that the file's bytes do not spell it. */
export function pdf(lines) {
  const font = '/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>';
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${lines.length}/Kids[${lines.map((_, i) => `${3 + i * 2} 0 R`).join(' ')}]>>`,
    ...lines.flatMap((line, i) => {
      const text = `BT /F 12 Tf 20 700 Td <${Buffer.from(line).toString('hex').replace(/../g, '$& ')}> Tj ET`;
      const page = `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]${font}/Contents ${4 + i * 2} 0 R>>`;
      return [page, `<</Length ${text.length}>>\nstream\n${text}\nendstream`];
    }),
  ];
  const body = objects.map((object, i) => `${i + 1} 0 obj\n${object}\nendobj\n`).join('');
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF\n`);
}

/** A page whose few kilobytes inflate to a gigabyte of spaces, in two steps. */
export function inflatingPdf() {
  const megabyte = deflateRawSync(Buffer.alloc(2 ** 20, ' '), { finishFlush: constants.Z_FULL_FLUSH });
  const stream = deflateSync(Buffer.concat([Buffer.of(0x78, 0x9c), ...Array(1024).fill(megabyte), Buffer.of(3, 0)]));
  const [before, after] = pdf(['x'])
    .toString()
    .split(/<<\/Length.*endstream/s);
  const head = `<</Length ${stream.length}/Filter[/FlateDecode/FlateDecode]>>\nstream\n`;
  return Buffer.concat([Buffer.from(before + head), stream, Buffer.from(`\nendstream${after}`)]);
}

/** About 700 KB, with one failure two thirds of the way down. */
export function buildLog() {
  const line = (n) => (n === 6_000 ? 'FAIL: TestCheckout expected 200, got 502' : `step ${n} ok ${'.'.repeat(64)}`);
  return Array.from({ length: 9_000 }, (_, i) => `${line(i + 1)}\n`).join('');
}

export function openApi(resources = 400) {
  const id = { name: 'id', in: 'path', required: true, schema: { type: 'integer' } };
  const body = { content: { 'application/json': { schema: { $ref: '#/components/schemas/Thing' } } } };
  const operation = (summary, more) => ({ summary, description: 'Words. '.repeat(60), responses: {}, ...more });
  const path = (name) => [
    `/${name}/{id}`,
    {
      parameters: [id],
      get: operation(`Get one of ${name}`),
      put: operation(`Replace ${name}`, { requestBody: body }),
    },
  ];
  const properties = { title: { type: 'string', description: 'Its title' }, state: { enum: ['open', 'closed'] } };
  const Thing = { required: ['title'], properties: { ...properties, parent: { $ref: '#/components/schemas/Thing' } } };
  const paths = Object.fromEntries([...Array.from({ length: resources }, (_, i) => `things${i}`), 'issues'].map(path));
  return { openapi: '3.0.3', servers: [{ url: '/api/v1' }], components: { schemas: { Thing } }, paths };
}
