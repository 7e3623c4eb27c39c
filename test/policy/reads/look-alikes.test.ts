import { describe, test } from 'vitest';
import { lines } from '../ssh-action.ts';
import { expectEffects } from './expect-effects.ts';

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
});
