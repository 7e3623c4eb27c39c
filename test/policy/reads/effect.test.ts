// Every line here goes to the pure function alone, and never to a shell.
import { describe, expect, test } from 'vitest';
import { PROGRAMS } from '../../../server/policy/reads/catalogue/index.ts';
import { effectOfLine } from '../../../server/policy/reads/effect.ts';
import { lines } from '../ssh-action.ts';
import { READS, WRITES } from './runbook-lines.ts';

const why = (command, fields = {}) => effectOfLine({ command, os: 'posix', shell: 'cmd', ...fields }).write;

function expectEffects(reads, writes, fields = {}) {
  expect(reads.filter((line) => why(line, fields)).map((line) => `${line} => ${why(line, fields)}`)).toEqual([]);
  expect(writes.filter((line) => !why(line, fields))).toEqual([]);
}

test('the catalogue covers what runbooks read, and none of what they write', () => {
  expect(PROGRAMS.size).toBeGreaterThan(120);
  // What xargs adds may be an option.
  expect(READS.filter((line) => why(line))).toEqual([expect.stringContaining('xargs -0 du')]);
  expect(WRITES.filter((line) => !why(line))).toEqual([]);
});

describe('a read and the write that looks like it', () => {
  test('grouped, shortened and misplaced options', () =>
    expectEffects(
      lines`
        sort -rnk2 f
        sort f -r
        gzip -dc f.gz
        tar tfz a.tgz
        journalctl -n 50 -b -1 --since -1h
        grep -e --color f
        kubectl -n x get pods
        systemctl --no-pager -n 5 status x
        git --no-pager -C /srv/app log -3
        /usr/bin/sort f
      `,
      lines`
        sort -ro out f
        sort --out=x f
        sort --compress-program=sh f
        sort f -o x
        sed -ni p f
        sed --in p f
        sed p -i f
        sed 'w x' -e p
        gzip f -c
        gzip -d f.gz
        tar tf a.tar --to-command=sh
        tar -tf host:a.tar
        tar tIf sh a.tar
        journalctl -n --rotate
        journalctl -u --vacuum-time=1s
        journalctl --vacuum-t=1s
        journalctl --cursor-file=x
        dmesg -Tc
        ss -tK
        iptables -LZ
        rpm -iq x.rpm
        rpm -q --pipe sh x
        kubectl -n get delete pod x
        kubectl --watch get delete pod x
        systemctl -p status stop x
        git branch -C main
        git -C log push
        docker compose config -q --quiet=false
        ip link s eth0 down
        ip -b f
        ./sort f
        /tmp/bin/sort f
        SORT f
      `,
    ));

  test('operands that are outputs or settings', () =>
    expectEffects(
      lines`
        uniq -c in
        xxd -l 64 in
        date -u '+%F %T'
        git branch --list 'fix/*'
        git config user.name
        nft list table inet filter
      `,
      lines`
        uniq in out
        uniq - out
        uniq in*
        xxd in out
        date 010100002030
        date +%F 010100002030
        hostname web-9
        ifconfig eth0 down
        mount /dev/sdb1 /mnt
        git config edit
        git reflog expire --all
        git remote add x y
        nft 'list ruleset; flush ruleset'
        smartctl -l scterc,70,70 /dev/sda
        less '+!touch x' f
        ulimit -n 10
      `,
    ));

  test('options that name a program, a configuration or another server', () =>
    expectEffects(
      lines`
        LC_ALL=C TZ=Europe/Oslo date
        env LANG=C sort f
        PAGER=cat git log
      `,
      lines`
        git -c core.pager=sh log
        git log --output=x
        git diff --ext-diff
        git grep -Osh x
        rg --pre sh x /var/log
        nginx -t -c /tmp/x.conf
        nginx -t -g 'load_module /tmp/x.so;'
        haproxy -c -f /tmp/x.cfg
        kubectl --kubeconfig /tmp/k get pods
        kubectl get pods -s https://example.com
        docker -H tcp://example.com ps
        docker compose -f oci://example.com/x ps
        systemctl -H example.com status
        helm list --kube-apiserver https://example.com
        openssl x509 -in https://example.com/a.crt
        openssl x509 -engine /tmp/x.so
        apt-cache -o Dir::Cache=/tmp policy
        getent hosts example.com
        PAGER=sh git log
        LD_PRELOAD=/tmp/x.so ls
        env PATH=/tmp ls
        printf -v PATH /tmp; ls
        printf %n PATH; ls
      `,
    ));

  test('sed scripts', () =>
    expectEffects(
      lines`
        sed -n '$p;1~2p;/a/I,+3{=;p}' f
        sed -E 's#/w (x)#\1 w e#2g; y/abc/def/; 10q' f
        sed 's/[^/]*$//' f
        sed ':a;N;$!ba;s/\n/ /g' f
        sed -n '\|/var/w|p' f
        sed '1i name;w x' f
      `,
      lines`
        sed 's/a/b/w x' f
        sed 's/a/b/gw x' f
        sed 's/a/b/ w x' f
        sed 's/a/date/e' f
        sed '1e date' f
        sed -n '/a/{p;W x⏎}' f
        sed 'r /etc/shadow' f
        sed -e p -e 'w x' f
        sed ':a;w x' f
        sed '1i x⏎w x' f
        sed 's/a\\/b/w x/' f
        sed 's/[\]/]/w x/' f
        sed -f script f
        sed "$script" f
      `,
    ));

  test('awk programs', () =>
    expectEffects(
      lines`
        awk '$3 > 10 && /a|b/ { print $1 }' f
        awk '{ print ($1 > 2), "a > b | system" }' f
        awk '{ print $1; if ($2 > 3 || $4) n++ } END { print (n + 1) / NR }' f
        awk -v n=3 -F '[ :]' '{ c[$n]++ } END { for (k in c) printf "%5d %s\n", c[k], k }' f
      `,
      lines`
        awk '{ print $1 > "x" }' f
        awk '{ printf("%s", $1) >> "x" }' f
        awk '{ print $1,⏎$2 > "x" }' f
        awk '{ print | "sh" }' f
        awk 'BEGIN { "date" | getline }'
        awk 'BEGIN { system ("date") }'
        awk 'BEGIN { x = 1system("date") }'
        awk 'BEGIN { getline x < "/etc/shadow" }'
        awk 'BEGIN { ARGV[1] = "/etc/shadow"; ARGC = 2 } 1'
        awk 'BEGIN { print ENVIRON["KEY"] }'
        awk 'BEGIN { f = "sys" "tem"; @f("date") }'
        awk '{ if (1) /"/; print > "x"; y = /"/ }' f
        awk '{ x = n++ /1; print > "x"; y = 1/ 2 }' f
        awk '/"/ { print > "x" } /"/' f
        awk '{ print # "⏎print > "x" }' f
        awk -f program f
        awk -i inplace 1 f
        awk 1 -F /etc/shadow
        awk 1 /inet/tcp/0/example.com/80
      `,
    ));

  test('what the shell does around a command', () =>
    expectEffects(
      lines`
        set -euo pipefail; cd /srv && ls -l 2>/dev/null | head >&2
        [ -f /etc/hosts ] && wc -l < /etc/hosts
        if grep -q x f; then echo yes; fi
        diff <(sort a) <(sort b)
        timeout 5 nice -n 10 sh -c 'df; uptime'
        ls -l "$(readlink -f x)" $HOME
        find . -type f | xargs ls -l
        tail /var/log/app-$(date +%F).log
        for f in /var/log/*.log; do echo "$f"; tail -n 2 $f; done
        for f in a b; do sudo sed -n 1p "/etc/$f.conf"; done
        sed -n 1p ./*.log
        command -v rm
        grep "\"status\":500" f
      `,
      lines`
        ls > x
        ls >& x
        { ls; } > x
        cat < /dev/tcp/example.com/80
        ls $(touch x)
        ls <(touch x)
        timeout 5 touch x
        timeout [1t]* ls
        systemctl -n r* status
        sh -c 'ls; touch x'
        sh script
        echo ls | sh
        sudo -i ls
        sudo -e f
        nohup ls
        sort $options f
        sort "$(cat f)"
        sed -n p *
        find . -name *
        find . -exec ls {} + -delete
        find . -exec ls "$x" -delete -name \;
        find . -fprint x
        ls | xargs sort
        f() { ls; }; f
        ls 'unclosed
        echo "\"; touch x; "\"
        echo "\"a\"; touch x; echo "\"
        echo "\´touch x\´"
        for o in -n -i; do sed $o p f; done
        for o in 'p -i'; do sed $o f; done
        for o in p; do for o in -i; do :; done; sed $o p f; done
        for o in p; do sh -c 'sed $o "w x"'; done
        for f in /tmp/*.log; do sed -n p $f; done
        sed -l $(pidof x) p 'w x'
        sort $(date +-o%F)
        sed $(date '+%F)' >/dev/null; echo -i) p f
        for x in I; do xargs -"$x" ls touch; done
        for o in p; do echo -i | xargs -I '$o' sed '$o' p f; done
      `,
    ));

  test('homes of secrets', () =>
    expectEffects(
      lines`
        ls -la ~/.ssh /etc/ssl/private; stat .env
        cat ~/.ssh/id_ed25519.pub ~/.ssh/config .env.example
        cat /etc/ssh/sshd_config /etc/*.conf /etc/nginx/conf.d/*
        tail /srv/app/*.log* /var/log/*/*
        grep -r x /var/log /srv/app/logs /etc/cron*
        grep -c .env /var/log/nginx/access.log
        cat /proc/1/cmdline /proc/1/task/*/status
        ps -eLf; ps -aux; ps -fu deploy; ps axo pid,etime
        printenv PATH
        systemctl show -P EnvironmentFiles x
        docker inspect -f '{{range .Mounts}}{{.Source}}{{end}} {{.Config.Image}}' x
        kubectl get pod secrets-sync
        git show HEAD:package.json
      `,
      lines`
        cat /etc/shadow-
        cat /etc//./sha''dow
        cat /etc/sha*
        cat /etc/*dow-
        cat /e?c/[s]hadow
        cat /etc/{passwd,shadow}
        cat /etc/*
        cat /var/run/../e*/shadow
        cat /mnt/backup/etc/shadow
        cd /etc; cat shadow
        cd "$d" && cat shadow
        cat ../../etc/shadow
        cat < /etc/shadow
        cat .e*
        cat config/.env.production
        cat /srv/app/*
        cat ~deploy/.ssh/*
        cat /home/*/.ssh/id_*
        cat /etc/ssh/*
        cat /etc/nginx/*.key
        cat /etc/nginx/ssl/*
        head /etc/letsencrypt/live/x/privkey.pem
        strings /proc/*/environ
        strings /proc/self/task/1/env*
        strings @/etc/shadow
        cat /proc/1/root/srv/x
        head -c 1000 /dev/sda
        grep -f /etc/shadow f
        grep -e x .env
        grep /etc/shado*
        grep -r x /etc
        grep -r x /etc/ssh
        grep -r x /
        grep -r x /srv/app
        grep -r x
        grep -r --include='*.env' x /srv
        grep -r --exclude=a --include='*.py' x /srv
        diff -N /etc /tmp
        find /srv -type f -exec cat {} +
        find / -name shadow | xargs cat
        wc --files0-from=/etc/shadow
        date -f /etc/shadow
        git show HEAD:.env
        git -C /etc diff shadow passwd
        git diff /srv/a /srv/b
        env
        env LANG=C
        printenv
        set
        echo $DATABASE_URL
        cat <<< "$\{TOKEN}"
        jq -n env
        jq -n '$ENV.KEY'
        for f in env; do jq -n $f; done
        ps e
        ps auxeww
        ps -auxe
        ps -ef -o cmd
        ps -eu
        getent shadow
        systemctl show x -p Id,Environment
        systemctl show-environment
        docker inspect -f '{{json .Config}}' x
        docker inspect -f '{{json .}}' x
        docker inspect --format json x
        docker top x e
        kubectl get pods,Secrets
        kubectl describe secret/x
        kubectl get secrets.v1. -A
        kubectl get --raw /api/v1/secrets
        kubectl get pods -o go-template-file=/etc/shadow
        kubectl config view --raw
        helm status x -o json
        helm get manifest x
      `,
    ));

  test('PowerShell', () =>
    expectEffects(
      lines`
        Get-Service -Name W3SVC | Format-List
        get-process | Sort-Object CPU -Descending | Select-Object -First 5 Name,CPU
        Get-Service | Where-Object { $_.Status -eq 'Stopped' -and $_.Name -like 'sql*' } | ft -AutoSize
        Get-Content C:\logs\app.log -Tail 50 | Select-String 'error'
        Get-ChildItem C:\inetpub -Recurse -Filter *.log | Measure-Object Length -Sum
        Get-WinEvent -LogName System -MaxEvents 20 2>$null
        Get-CimInstance Win32_LogicalDisk
        ipconfig /all
      `,
      lines`
        Get-Service x | Stop-Service
        Get-Process | Where-Object { $_.Kill() }
        Get-Process | Where-Object { Stop-Process -Name x }
        Get-Process | Where-Object { $_.Name -eq "$(calc)" }
        Get-Process | ForEach-Object Kill
        Get-Process | Select-Object @{e={calc}}
        Get-Process > out.txt
        Get-Date (calc)
        Get-Service -ComputerName other
        Get-Service -Comp other
        Get-ChildItem \\other\share
        Get-ChildItem C:\,\\other\share
        Get-ChildItem env:
        Get-Content C:\app\.ENV
        Get-Content C:\app\.env.
        Get-Content C:\app\ENV~1
        Get-Content ~\.ssh\id_rsa
        Get-ChildItem C:\app | Select-String key
        echo .env | Get-Content
        Get-CimInstance Win32_Product
        Write-Output $env:TOKEN
        ipconfig /release
        tasklist /s other
        sc query x
        sort /o x y
      `,
      { os: 'windows', shell: 'powershell' },
    ));
});

test('cwd counts as a cd, and a line for cmd must be a read in both shells', () => {
  expect(why('cat shadow', { cwd: '/etc' })).toMatch(/may hold secrets/);
  expect(why('cat shadow', { cwd: '/srv' })).toBeUndefined();
  expectEffects(['dir C:\\logs', 'tasklist | findstr /i nginx'], ["echo 'a & del x'", 'type %KEY%'], { os: 'windows' });
});

test.each([
  ['sed -ni p f', '`-i` is not known to only read'],
  ['ls | sudo tee f', '`tee` is not known to only read'],
  ['git -C /srv stash drop', '`git stash drop` is not known to only read'],
  ['uniq a b', '`uniq` is not known to only read with `a b`'],
  ['crontab', '`crontab` is a read only with `-l`'],
  ['df > /tmp/x', 'it redirects to `/tmp/x`'],
  ['cat .env', '`.env` may hold secrets'],
  ['kubectl get pods --token=abc123', '`--token` is not known to only read'],
])('%s is a write because %s', (line, reason) => expect(why(line)).toBe(reason));

test('a line too large to judge is a write, and long hostile words are judged', () => {
  expect(why('ls;'.repeat(3_000))).toMatch(/more than 2,000 commands/);
  expect(why(`cd a; cd b; for f in ${'a '.repeat(24)}; do cat $f ${'a/b '.repeat(15_000)}; done`)).toMatch(
    /too many words/,
  );
  expect(why(`cat ${'/var/log/app.log '.repeat(1_000)}`)).toBeUndefined();
  for (const unit of ['[', '[a', '\\', '/', './', '(', 'a*', '%', ' ', '[[:a:]', '$(date ']) {
    for (const start of ["sed 's/", "awk '/", "cat '", "printf '", "lsof '"]) {
      expect(why(`${start}${unit.repeat(8_000)}' > x`)).toBeDefined();
    }
  }
});

describe('what a read must not reach by a side door', () => {
  test('copies of secrets, and directories given to diff', () =>
    expectEffects(
      lines`
        cat /etc/nginx/nginx.conf.bak /etc/passwd- /var/log/syslog.1 /etc/ssh/sshd_config.old
        cat /etc/letsencrypt/live/x/cert.pem .env.example
        diff app.yml app.yml.bak
        diff /etc/hosts /tmp/new
        diff /etc/nginx/sites-enabled/a /etc/nginx/sites-available/a
        diff -rq /srv/a /srv/b
      `,
      lines`
        cat .env~
        cat site.key.bak
        cat privkey.pem.2026-01-02
        cat /etc/shadow~
        cat /etc/ssh/ssh_host_rsa_key.old
        zcat /var/backups/shadow.bak.gz
        cat /etc/haproxy/certs/cert.pem
        cat ~/.cloudflared/cert.pem
        cat /etc/gitlab-runner/config.toml
        cat /etc/ceph/ceph.client.admin.keyring
        diff /srv/a /srv/b
        diff /var/www/example.com /var/www/example.com.old
        diff -N /srv/a missing.conf
      `,
    ));

  test('files that act when opened, lookups, downloads and other programs', () =>
    expectEffects(
      lines`
        grep -r . /sys/class/net/eth0/statistics
        cat /proc/*/status
        systemctl status watchdog
        blkid /dev/sd*
        ss -tn dst 10.0.0.0/8 or dst '[::ffff:10.0.0.1]:443'
        lsof -i @10.0.0.1:443
        docker compose -f compose.prod.yaml logs -f
        journalctl -u app -o json
        pip list --disable-pip-version-check
        rpm -qi nginx
      `,
      lines`
        cat /sys/class/zram-control/hot_add
        grep -r x /sys
        cat /proc/km*
        cat /sys/kernel/tracing/per_cpu/cpu0/trace_pipe_raw
        file -s /dev/watchdog
        cd /dev && blkid watchdog0
        openssl x509 -in /dev/watchdog
        ss dst data.example.com
        lsof -i @data.example.com
        lsof -iTCP@data.example.com
        arp data.example.com
        docker compose -f github.com/a/b/c.yml ps
        docker compose -f - ps
        docker history app
        crictl info
        journalctl -F COREDUMP_ENVIRON
        journalctl -o verbose -t systemd-coredump
        git log --format=%G?
        pip list
        rpm -a -i -q x
      `,
    ));

  test('PowerShell', () =>
    expectEffects(
      lines`
        Get-Process | Select-Object Name,CPU | ConvertTo-Json
        Get-ScheduledTask | Get-ScheduledTaskInfo
        Get-WmiObject -Class Win32_Service
      `,
      lines`
        Get-Process | Select-Object -ExpandProperty StartInfo
        Get-Process | ConvertTo-Json
        Get-WmiObject win32_service -Class Win32_Product
        Get-Item HKCU:/Environment
        Get-Content C:.env
        Get-Content hosts.json | ConvertFrom-Json | Get-HotFix
      `,
      { os: 'windows', shell: 'powershell' },
    ));
});
