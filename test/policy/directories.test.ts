import { expect, test } from 'vitest';
import { each, judge, lines, rule, verdict } from './ssh-action.ts';

const APP = [rule('allow', { dirs: ['/srv/app/'] })];

test.each(lines`
  /usr/bin/wc /srv/app/f 2>/dev/null
  sudo /usr/bin/tail -n 5 /srv/app/logs/*.log
  ls /srv/app
  cat /srv/app/a/../b
  mkdir -p /srv/app/{a,b}
  cd /srv/app && cat x > y && cd logs && ls ..
  uptime; systemctl status nginx
  sleep 9 & kill $!
  echo /etc/passwd $HOME
  grep -A 3 /api/ /srv/app/log
  sed -e 's/a/b/' /srv/app/f
  awk -F : '/x/ {print $1}' /srv/app/f
  curl https://example.com/a/b
  find /srv/app -name '*.log' -exec wc {} +
  find /srv/app/logs -type f -exec rm {} \;
  sh -c 'cat /srv/app/f'
  cd /srv/app && su app -c uptime && cat x
  diff <(cat /srv/app/a) /srv/app/b
  dd if=/dev/zero of=/srv/app/f
`)('within /srv/app: %s', (command) => expect(judge(APP, command)).toMatchObject({ verdict: 'allow' }));

test.each(lines`
  cat "/srv/app/../x"
  cat /srv/app-secrets/x
  cat </etc/x
  echo a > /etc/x
  { echo a; } >> /etc/x
  cat /srv/app*/x
  cat /srv/app/.*/x
  cat /srv/app/{a,../x}
  cat ~/.ssh/id_ed25519
  cat $HOME/x
  cat "/srv/app/$f"
  cat $(echo /etc/x)
  cat $!/etc/x
  cat /srv/app/$!../x
  cat ../x
  echo /etc/*
  echo $(cat /etc/x)
  sudo sh -c 'cat /etc/x'
  bash /etc/x.sh
  tar -C/etc -c .
  sort --output=/etc/x
  dd if=/etc/x
  curl -d @/etc/x example.com
  curl file:///etc/x
  KUBECONFIG=/etc/x kubectl get pods
  grep -f /etc/x /srv/app/f
  grep -e a /etc/x
  grep 3 /etc/x
  cd /etc
  cd; cat x
  cd -; cat x
  cd a; cat ../x
  cd /srv/app/a/b || cat ../x
  env -C /etc cat x
  sudo -i cat x
  su - app -c 'cat x'
  pushd a && cd /srv/app/a/b && popd && cat ../x
  xargs cat
  sh
`)('not within /srv/app, even from there: %s', (command) => {
  expect(verdict(APP, command, { cwd: '/srv/app' })).toBe('deny');
});

test.each(['cat x', 'ls', 'echo a > x', 'vim .ssh/config', 'cd /srv/app; cat x'])(
  '`%s` needs a cwd inside',
  (command) => {
    expect(judge(APP, command)).toMatchObject({ verdict: 'deny', reason: expect.stringContaining('or cwd') });
    expect(verdict(APP, command, { cwd: '/srv/app/logs' })).toBe('allow');
  },
);

test.each(['/etc', '/srv/app/..', 'app', '~'])('cwd %s is outside', (cwd) => {
  expect(judge(APP, 'uptime', { cwd }).reason).toContain(`\`${cwd}\` is outside`);
});

test('a refusal names the rule or the setting, and the path', () => {
  expect(judge(APP, 'cat /srv/app/a /etc/x')).toMatchObject({
    rule: APP[0],
    reason: 'Everyone may run commands on any host within /srv/app/, and `/etc/x` is outside',
  });
  expect(judge([rule('allow')], 'cat /etc/x', { allowedDirs: ['/srv', '/tmp'] }).reason).toBe(
    'SSH_ALLOWED_DIRS keeps commands within /srv, /tmp, and `/etc/x` is outside',
  );
});

test('every limit applies, whichever rule decides', () => {
  const rules = [rule('allow'), rule('ask', { dirs: ['/srv', '/var'] }), ...each('allow', 'cat')];
  const setting = { allowedDirs: ['/srv', '/tmp'] };
  expect(['/srv/x', '/var/x', '/tmp/x'].map((path) => verdict(rules, `cat ${path}`, setting))).toEqual([
    'allow',
    'deny',
    'deny',
  ]);
});

test('the directories of a narrow rule limit its own command, however that is spelled', () => {
  const rules = [rule('allow'), rule('allow', { command: 'cat', dirs: ['/var/log'] })];
  expect(verdict(rules, 'cat /var/log/x; ls /etc')).toBe('allow');
  expect(verdict(rules, 'sudo /bin/cat /etc/x')).toBe('deny');
});
