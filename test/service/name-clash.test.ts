import { expect, onTestFinished, test } from 'vitest';
import { runCli } from '../support/launch.ts';
import { hasPostgres, OWNER, startReacher } from '../support/reacher.ts';

const NAME = 'api.example.invalid';
const elsewhere = { name: NAME, origin: 'https://other.invalid' };

test.each([
  ['PROXY_ALLOWED_DOMAINS', { PROXY_ALLOWED_DOMAINS: NAME }],
  ['GITHUB_TOKEN', { GITHUB_TOKEN: 'the-owners-token', GITHUB_API_URL: `https://${NAME}` }],
])("%s stops the start where it would open a stored connection that has its host's name", async (variable, setting) => {
  const before = await startReacher();
  const { dir, env } = before;
  await before.api('POST', '/connections', elsewhere);
  await before.kill();

  const { code, stderr } = await runCli(['serve'], { dir, env: { ...env, ...setting } });
  expect(code).toBe(1);
  for (const named of [variable, `https://${NAME}`, elsewhere.origin]) expect(stderr).toContain(named);

  const without = await startReacher({ dir, env });
  await without.api('DELETE', `/connections/${NAME}`);
  await without.kill();
  const after = await startReacher({ dir, env: { ...env, ...setting } });
  onTestFinished(() => after.stop());
  expect(await after.api('GET', '/connections')).toMatchObject([{ name: NAME, source: 'environment' }]);
});

test('a connection from the settings keeps its name while a stored one has its origin', async () => {
  const before = await startReacher();
  await before.api('POST', '/connections', { name: 'stored', origin: `https://${NAME}` });
  await before.kill();
  const reacher = await startReacher({ dir: before.dir, env: { ...before.env, PROXY_ALLOWED_DOMAINS: NAME } });
  onTestFinished(() => reacher.stop());
  await expect(reacher.api('POST', '/connections', elsewhere)).rejects.toMatchObject({ code: 'conflict' });
});

test.runIf(hasPostgres)("a replica's setting does not open what another replica stores under that name", async () => {
  const plain = await startReacher();
  const listing = await startReacher({ env: { ...plain.env, PROXY_ALLOWED_DOMAINS: NAME } });
  onTestFinished(() => Promise.all([plain.stop(), listing.stop()]));
  await plain.api('POST', '/connections', elsewhere);
  const call = { member: OWNER, tool: 'fetch_external', arguments: { url: elsewhere.origin } };
  expect(await listing.api('POST', '/rules/check', call)).toMatchObject({ verdict: 'deny' });
});
