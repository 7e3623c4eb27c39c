// Scrubbing JSON of 1 MB and 10 MB for a member with 1 to 1,000 secrets, as ratios to 1 MB with one secret.
import { randomBytes } from 'node:crypto';
import { createScrubber } from '../../server/vault/scrubber.ts';
import { issuedTokens } from '../../server/vault/tokens.ts';

const random = () => randomBytes(30).toString('base64url');
function jsonOf(megabytes) {
  const items = Array.from({ length: megabytes * 10_000 }, (_, id) => ({
    id,
    title: 'Some ordinary words of text',
    etag: random(),
  }));
  return Buffer.from(JSON.stringify(items)).toString();
}

/** The least processor time of several runs, which other programs on the machine disturb least. */
function cost(work) {
  const runs = Array.from({ length: 9 }, () => {
    const before = process.cpuUsage();
    work();
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1_000;
  });
  return Math.min(...runs);
}

const texts = { 1: jsonOf(1), 10: jsonOf(10) };
const rows = [1, 10, 100, 1_000].flatMap((secrets) => {
  const scrub = createScrubber(Array.from({ length: secrets }, random), issuedTokens(crypto.randomUUID()));
  return Object.entries(texts).map(([MB, text]) => ({ secrets, MB: Number(MB), ms: cost(() => scrub(text)) }));
});
console.table(rows.map((row) => ({ ...row, ms: +row.ms.toFixed(1), ratio: +(row.ms / rows[0].ms).toFixed(1) })));
