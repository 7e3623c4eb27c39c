// What it costs in calls and bytes to get one thing out of a large reply, with the parameters for it and by paging.
import { gzipSync } from 'node:zlib';
import { buildLog, openApi, tar } from '../calls/shape/formats.ts';
import { startUpstream } from '../support/loopback.ts';
import { OWNER, startReacher } from '../support/reacher.ts';

const archive = gzipSync(await tar({ 'app/build.log': buildLog(), 'app/VERSION': 'release 4.2\n' }));
const CASES = {
  '/log': ['text/plain', buildLog(), { find: 'fail', context: 3 }, 'TestCheckout'],
  '/archive': ['application/gzip', archive, { entry: 'VERSION' }, 'release 4.2'],
  '/openapi': ['application/json', JSON.stringify(openApi()), { find: 'replace things250' }, '/things250/{id}'],
};

const api = await startUpstream(({ url }, response) =>
  response.writeHead(200, { 'content-type': CASES[url][0] }).end(CASES[url][1]),
);
const reacher = await startReacher({ env: { PROXY_ALLOWED_DOMAINS: api.origin } });
try {
  const owner = await reacher.member(OWNER);
  async function cost(path, args, wanted) {
    for (let [calls, bytes, cursor] = [1, 0, undefined]; ; calls++) {
      const result = await owner.call('fetch_external', { url: api.origin + path, ...args, cursor });
      bytes += Buffer.byteLength(JSON.stringify(result));
      if (JSON.stringify(result.body).includes(wanted)) return `calls: ${calls}, bytes: ${bytes}`;
      if (!result.cursor) return 'not reached';
      cursor = result.cursor;
    }
  }
  const rows = {};
  for (const [path, [, , args, wanted]] of Object.entries(CASES)) {
    rows[path] = { 'asked for': await cost(path, args, wanted), paged: await cost(path, {}, wanted) };
  }
  console.table(rows);
} finally {
  await Promise.all([reacher.stop(), api.stop()]);
}
