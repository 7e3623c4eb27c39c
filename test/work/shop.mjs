// The service that incident.test.ts mends. It keeps its files in its working directory, and reloads on SIGHUP.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';

const paymentsUrl = () => /^payments_url = (.+)$/m.exec(readFileSync('shop.conf', 'utf8'))[1];
const log = (line) => appendFileSync('shop.log', `${new Date().toISOString()} ${line}\n`);
let url = paymentsUrl();

async function checkout() {
  try {
    await (await fetch(url)).text();
    log('INFO checkout paid');
    return 1;
  } catch (error) {
    log(`ERROR checkout failed: ${error.cause.message} (see ${process.cwd()}/shop.conf)`);
    return 0;
  }
}

process.on('SIGHUP', () => {
  url = paymentsUrl();
});
writeFileSync('shop.pid', String(process.pid));
createServer((_, response) => response.end('paid')).listen(7402, '127.0.0.1');
createServer(async (_, response) => {
  response.setHeader('content-type', 'text/plain; version=0.0.4').end(`shop_checkout_works ${await checkout()}\n`);
}).listen(8080, '127.0.0.1');
