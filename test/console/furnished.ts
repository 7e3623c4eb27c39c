import { sendJson, startUpstream } from '../support/loopback.ts';
import { registerClient } from '../support/oauth.ts';
import { OWNER, startReacher } from '../support/reacher.ts';
import { hasSshd, startSshd } from '../support/sshd.ts';
import { createVisitor } from '../support/visitor.ts';

/** A team with something on every page. `text` goes into each field that takes free text. */
export async function furnishedTeam(text) {
  const api = await startUpstream(({ url }, response) =>
    sendJson(response, { said: text }, url.includes('broken') ? 500 : 200),
  );
  const reacher = await startReacher({ env: { SSH_BLOCKED_COMMANDS: 'rm -rf /, mkfs' } });
  const [admin, colleague] = [createVisitor(reacher.url), createVisitor(reacher.url)];
  await admin.join(reacher.ownerLink);
  const owner = await reacher.member(OWNER);
  const member = await reacher.member('dev@example.com', { groups: ['dev'] });
  await colleague.join(member.link);
  await reacher.api('POST', '/members', { email: 'on-call@example.com', groups: ['dev', 'on-call'] });
  await reacher.api('PATCH', '/team', { ownConnections: true });

  await reacher.api('POST', '/connections', { name: 'tracker', origin: api.origin, headers: { 'x-note': text } });
  await reacher.api('POST', '/connections', {
    name: 'github',
    preset: 'github',
    origin: 'http://127.0.0.1:9',
    private: true,
  });
  await reacher.api('PUT', '/credentials/tracker', { shared: true, secret: 'the-shared-token' });
  await reacher.api('POST', '/hosts', {
    name: 'web-1',
    address: '127.0.0.1',
    port: 9,
    login: 'deploy',
    tags: ['prod'],
  });
  await reacher.api('PUT', '/site-logins/wiki', {
    member: OWNER,
    site: 'https://wiki.example.com',
    secret: 'the-wiki-password',
  });
  const rule = await reacher.rule('allow', { everyone: true, connection: 'tracker', methods: ['GET'] });
  await reacher.rule('ask', { everyone: true, connection: 'tracker' });
  await reacher.rule('deny', { everyone: true, connection: 'tracker', path: '/admin/**' });
  await reacher.rule('deny', { everyone: true, host: '*', command: `wall '${text.replaceAll("'", '')}'`, for: '2h' });
  await reacher.rule('allow', { group: 'on-call', host: 'tag:prod', command: 'systemctl status' });
  await reacher.rule('ask', { everyone: true, host: 'tag:prod' });
  const token = await reacher.api('POST', '/tokens', { member: OWNER, name: text });
  const client = await registerClient(reacher.url, { client_name: text });
  await client.connect(admin);
  const consent = (await admin.go(client.authorizeUrl())).url.pathname;
  const sshd = hasSshd ? await startSshd() : undefined;
  await sshd?.register(reacher, 'build', [owner]);
  await reacher.rule('allow', { member: OWNER, host: 'build*' });
  const { job } = await owner.call('ssh_exec', { hostname: 'build', command: `sleep 900 # ${text}`, wait: 0 });

  for (const path of ['/issues', '/issues/1', '/broken', `/search/${text}`])
    await member.call('fetch_external', { url: api.origin + path });
  await member.call('browser', { command: 'open https://docs.example.com' });
  const [refused] = await reacher.api('GET', '/audit?limit=1');
  await owner.call('ssh_exec', { hostname: 'web-1', command: `systemctl restart '${text.replaceAll("'", '')}'` });
  await owner.call('fetch_external', { url: `${api.origin}/issues`, method: 'POST', body: { title: text } });
  const [approval] = await reacher.api('GET', '/approvals');
  const [ownersRow] = await reacher.api('GET', `/audit?limit=1&kind=call&member=${OWNER}`);
  const [grant] = await reacher.api('GET', '/grants');

  const pages = [
    ...[
      '/',
      '/approvals',
      `/approvals/${approval.id}`,
      '/credentials',
      '/credentials/tracker',
      '/credentials/github',
      '/access',
    ],
    ...[
      '/clients',
      '/jobs',
      '/audit',
      `/audit/${refused.id}`,
      `/audit/${ownersRow.id}`,
      '/account',
      consent,
      '/members',
      `/members/${member.email}`,
    ],
    ...['/connections', '/connections/tracker', '/hosts', '/hosts/web-1', '/rules'],
    `/rules?${new URLSearchParams({ host: text })}`,
    `/rules?${new URLSearchParams({ tool: 'ssh_exec', hostname: 'web-1', command: text, member: member.email })}`,
    `/audit?${new URLSearchParams({ during: text, text })}`,
  ];
  async function stop() {
    if (job) await owner.call('ssh_exec', { job, stop: true });
    await Promise.all([reacher.stop(), api.stop(), sshd?.stop()]);
  }
  const ids = { approval, rule, token, grant, ownersRow, job, consent: consent.split('/').at(-1) };
  return { reacher, admin, colleague, owner, member, pages, ids, stop };
}
