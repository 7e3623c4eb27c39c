import { expect, test } from 'vitest';
import { EVERYDAY } from './everyday-commands.ts';
import { blocking, judge, lines, verdict } from './ssh-action.ts';

const TYPICAL = blocking(
  ...'rm -rf /,rm -rf ~,mkfs,dd,shutdown,reboot,halt,poweroff,init 0,chmod -R 777 /,iptables -F,git push --force'.split(
    ',',
  ),
);

/** Model-labelled. */
const BLOCKED = lines`
  reboot
  /sbin/reboot
  ../../sbin/reboot -f
  REBOOT
  true && reboot
  false || reboot
  echo a⏎reboot
  echo a; reboot &
  echo | reboot
  ! reboot
  time reboot
  (reboot)
  { reboot; } 2>/dev/null
  re"bo"'ot'
  \reboot
  reb\⏎oot
  $'\x72eboot'
  {,reboot}
  {rm,-rf,/}
  X=1 reboot
  >/dev/null reboot
  echo $(reboot)
  echo "a ´reboot´"
  echo $\{x:-$(reboot)}
  echo $(( $(reboot) + 1 ))
  x=$(reboot)
  x=(a $(reboot))
  cat <(reboot)
  cat > "$(reboot)"
  cat <<EOF⏎$(reboot)⏎EOF
  [[ -n $(reboot) ]]
  if true; then reboot; fi
  for i in 1; do reboot; done
  until reboot; do :; done
  case a in a) reboot;; esac
  f() { reboot; }; f
  coproc reboot
  reboot⏎echo "unclosed
  sudo reboot
  sudo -u root -- reboot
  sudo -nuroot reboot
  sudo --user root X=1 reboot
  sudo --login reboot
  doas -u root reboot
  su -c reboot
  su - root -c 'sleep 1; reboot'
  su root -- -c reboot
  runuser -u root -- reboot
  runuser root -c reboot
  env -i -u X A=b reboot
  env - reboot
  env -S 'A=1 reboot'
  command -p reboot
  exec -a x reboot
  nohup nice -n 5 setsid reboot
  timeout -s KILL 5 reboot
  timeout -- 5 reboot
  /usr/bin/time -o t reboot
  busybox reboot
  chroot / reboot
  nsenter -t 1 -m reboot
  systemd-run --on-active 5 reboot
  flock /tmp/l -c reboot
  watch -n 1 'ls; reboot'
  ssh -p 22 db sudo reboot
  echo now | xargs -n 1 shutdown
  xargs -I{} sh -c 'reboot {}'
  find . -exec true \; -exec reboot \;
  sh -c reboot
  bash -euo pipefail -c 'ls | reboot'
  bash +x -lc "sh -c 'sudo reboot'"
  sh -c "reboot $flags"
  bash -oc errexit reboot
  fish --command 'ls; reboot'
  fish -C reboot -c ls
  env a/b=1 reboot
  run0 -u root reboot
  gosu root reboot
  sshpass -f pw ssh db reboot
  systemd-inhibit --why now reboot
  eval 'ls;' reboot
  trap reboot EXIT
  bash <<< reboot
  sudo -i <<EOF⏎reboot⏎EOF
  at now <<< reboot
  pwsh -c 'ls; reboot'
  mkfs.ext4 x
  dd if=/dev/zero of=/dev/sda
  /sbin/init 0
  /bin/rm -fr /
  rm -r -f "/"
  sudo rm -r -f "/"
  rm / -Rf
  rm --recursive --force --no-preserve-root /
  rm --rec --for -- /
  rm -rfv /tmp/x /
  rm -rf //
  rm -rf /tmp/../.
  rm -rf /*
  rm -rf /{tmp,}
  cd / && rm -rf *
  cd /tmp; rm -rf ..
  env -C / rm -rf .
  rm -rf ~/
  rm -rf "$HOME"
  chmod 777 --recursive /
  iptables -t nat -F
  git -C /srv/app push origin main -f
`;

const UNRESOLVED = lines`
  $x
  "$x" now
  $(echo reboot)
  /sbin/reb??t
  re$\{x}boot
  sudo $x
  sudo -u $who ls
  rm -rf $d
  rm -rf "$d"
  rm -rf "$d"/*
  rm $flags /
  rm "$flags" /
  rm -rf ../..
  cd "$d" && rm -rf *
  cd /a/b && for i in 1 2 3; do rm -rf *; cd ..; done
  find ~ -exec rm -rf {} +
  HOME=/x/; rm -rf $HOME/y
  echo / | xargs rm -rf
  find /etc /usr -exec rm -rf {} +
  eval "$x"
  sh -c "echo $x"
  xargs -I% sh -c 'echo %'
  xargs sh -c
  xargs sudo
  bash
  bash -s -- a
  echo cmVib290 | base64 -d | sh
  sudo su -
  sh < script
  bash <(cat script)
  source /dev/stdin
  sh <<EOF⏎echo $x⏎EOF
  alias ls=reboot
  hash -p /sbin/reboot ls
  [[ 'a[$(reboot)]' -eq 1 ]]
  test -v 'a[1+b[0]+$'"(reboot)]"
  echo "$[$'$(reboot)']"
  (( '$(reboot)' ))
  echo "$\{x:-$'\x24(reboot)'}"
  echo $\{x['´reboot´']}
  x=(['$(reboot)']=1)
  PS4='$(reboot)'; set -x; ls
  env BASH_ENV='$(reboot)' bash -c ls
  find . ! -name -exec -exec reboot \;
  find . $x reboot \;
  rm -rf $!/
  echo $\{x@P}
  echo "unclosed
  echo $(if)
  ls &> /dev/null reboot
  ls $'\' ; reboot ; ls \''
  cd /tmp && sudo -i rm -rf *
  pwsh -enc cgBlAGIAbwBvAHQA
`;

test.each(EVERYDAY)('a typical blocklist lets through: %s', (command) => {
  expect(judge(TYPICAL, command)).toMatchObject({ verdict: 'allow' });
});

test.each(BLOCKED)('a typical blocklist refuses: %s', (command) => {
  expect(judge(TYPICAL, command)).toMatchObject({ verdict: 'deny', rule: { effect: 'deny' } });
});

test.each(UNRESOLVED)('an admin must approve what might be blocked: %s', (command) => {
  expect(verdict(TYPICAL, command)).toBe('admin');
});

test.each([
  ['find -delete', 'find . -delete', 'deny'],
  ['find -delete', 'find . -depth -ls -type d', 'allow'],
  ['dd of=', 'dd if=a of=b', 'deny'],
  ['dd of=', 'dd if=a', 'allow'],
  ['dd of=/dev/sda', 'dd of=/dev//sda', 'deny'],
  ['dd of=/dev/sda', 'dd of=/dev/sd?', 'admin'],
  ['dd of=/dev/sda', 'dd if=/dev/sda of=img', 'allow'],
  ['kill -9 -1', 'kill -9 -123', 'allow'],
  ['systemctl stop nginx', 'systemctl --no-block stop nginx.service', 'deny'],
  ['systemctl stop nginx', 'systemctl stop "$unit"', 'admin'],
  ['systemctl stop nginx', 'systemctl status "$unit"', 'allow'],
  ['kubectl delete --namespace=prod', 'kubectl --namespace prod delete pod a', 'deny'],
  ['kubectl delete -n prod', 'kubectl delete -nprod pod a', 'deny'],
  ['kubectl delete -n prod', 'kubectl delete -n staging pod a', 'allow'],
  ['terraform apply -auto-approve', 'terraform apply --auto-approve', 'deny'],
  ['sudo', 'env sudo ls', 'deny'],
  ['sudo reboot', 'sudo -n /sbin/reboot', 'deny'],
  ['/sbin/reboot', 'reboot', 'deny'],
  ['rm -rf /*', 'rm -rf /', 'deny'],
  ['rm -rf /*', 'rm -rf /srv/x', 'allow'],
])('deny `%s` meets `%s`: %s', (pattern, command, expected) => {
  expect(verdict(blocking(pattern), command)).toBe(expected);
});

test('a relative operand is read from cwd', () => {
  expect(verdict(TYPICAL, 'rm -rf .', { cwd: '/' })).toBe('deny');
  expect(verdict(TYPICAL, 'rm -rf .', { cwd: '/srv/build' })).toBe('allow');
});

test('a long command is quoted up to a whole word', () => {
  expect(judge(TYPICAL, `reboot --key ${'k'.repeat(300)}`).reason).toMatch(/covers `reboot --key …`$/);
});

test('a refusal names the rule and the offending command alone', () => {
  expect(judge(TYPICAL, 'uptime && sudo /sbin/reboot -f; ls').reason).toBe(
    'Nobody may run `reboot` on any host, which covers `/sbin/reboot -f`',
  );
  expect(judge(blocking('rm -rf /'), 'ls; rm -rf $d').reason).toBe(
    'Nobody may run `rm -rf /` on any host, and only running `rm -rf $d` would tell whether it does that',
  );
});
