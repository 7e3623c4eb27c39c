import { describe, test } from 'vitest';
import { lines } from '../ssh-action.ts';
import { expectEffects } from './expect-effects.ts';

describe('what a read must not reach by a side door', () => {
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

  test('an option after a name, which the program takes for a value to set', () =>
    expectEffects(
      ['git config --global user.name', 'ifconfig -a eth0'],
      ['git config user.name --global', 'git config core.hooksPath --', 'ifconfig eth0 -a'],
    ));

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
});
