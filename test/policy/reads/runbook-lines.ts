// Lines such as on-call runbooks hold, model-labelled by the definition in docs/commands.md. They only ever go to the pure
// function. A line with sudo is labelled by what follows the sudo.
import { lines } from '../ssh-action.ts';

export const READS = lines`
  uptime && free -h && df -hT -x tmpfs -x devtmpfs
  cat /proc/loadavg /proc/pressure/io
  du -xh --max-depth=1 /var 2>/dev/null | sort -rh | head -15
  sudo du -sh /var/lib/docker/* | sort -h
  cd /var/log && du -sh * | sort -rh | head
  df -i /var/spool
  find / -xdev -type f -size +500M -exec ls -lh {} \; 2>/dev/null
  find /var/spool -xdev -printf '%h\n' | sort | uniq -c | sort -k1 -n | tail
  find /etc -mmin -120 -type f -ls
  find /var/log -name '*.gz' -mtime +30 -print0 | xargs -0 du -ch | tail -1
  find /var/log/app -name '*.log' -exec grep -l 'OutOfMemory' {} +
  sudo lsof -nP +L1 | head -30
  lsof -iTCP -sTCP:LISTEN -P -n
  sudo lsof -i :8080
  lsof -p $(pgrep -o gunicorn) | wc -l
  ls -l /proc/2211/fd | wc -l
  grep -i 'open files' /proc/$(pidof -s haproxy)/limits
  cat /proc/sys/fs/file-nr
  grep -E 'MemAvailable|SwapFree|Dirty' /proc/meminfo
  grep VmSwap /proc/*/status | sort -k2 -n | tail -5
  cat /sys/fs/cgroup/system.slice/api.service/memory.events
  cat /sys/block/nvme0n1/queue/scheduler
  cat /proc/mdstat
  ps aux --sort=-%mem | head -n 12
  ps -eo pid,ppid,stat,wchan:32,cmd | awk '$3 ~ /^D/'
  ps -ef | grep -v grep | grep -c php-fpm
  ps auxf
  ps -o pid,etime,rss,cmd -p 4312
  ps -T -p 4312
  ps -C nginx -o pid=,user=,args=
  ps aux | awk '{s+=$6} END {print s/1024 " MB"}'
  pgrep -af 'celery worker'
  pstree -aps 4312
  top -b -n 1 -o %MEM | head -25
  top -H -b -n1 -p 4312
  vmstat -w 1 5
  iostat -xz 1 3
  mpstat -P ALL 1 2
  pidstat -d 2 3
  sar -n DEV 1 3
  sar -r -f /var/log/sysstat/sa14
  sudo iotop -b -n 2 -o
  dmesg -T --level=err,warn | tail -40
  sudo dmesg | grep -iE 'oom|killed process'
  journalctl -k -b -1 --no-pager | tail -100
  journalctl -u api.service --since '30 min ago' --no-pager -o short-iso
  journalctl -xeu kubelet
  journalctl -p err..alert -S today -n 200
  journalctl _PID=4312 -o json-pretty | head -60
  journalctl --disk-usage
  sudo journalctl -u ssh --since "2026-03-01 08:00" --until "2026-03-01 09:00" | grep -c Failed
  timeout 20 journalctl -fu worker
  systemctl --failed --no-pager
  systemctl status postgresql@15-main -l --no-pager
  systemctl list-units --type=service --state=running
  systemctl list-timers --all
  systemctl show api -p MainPID -p NRestarts -p ActiveEnterTimestamp
  systemctl cat api.service
  systemctl is-active --quiet redis && echo up || echo down
  for u in nginx redis postgresql; do echo "$u: $(systemctl is-active $u)"; done
  systemd-analyze blame | head
  service cron status
  timedatectl
  chronyc sources -v
  last -x reboot shutdown | head
  who -b
  sudo lastb | head -20
  id www-data; getent passwd www-data
  sudo -l
  sudo crontab -l -u postgres
  ls -la /etc/cron.d /etc/cron.daily
  cat /etc/os-release; uname -r
  cat /etc/*-release
  test -f /var/run/reboot-required && cat /var/run/reboot-required.pkgs
  tail -n 200 /var/log/nginx/error.log
  tail -n 20 /var/log/nginx/*.log
  tail -5000 /var/log/nginx/access.log | awk '{print $9}' | sort | uniq -c | sort -rn
  awk '$9 >= 500 {print $7}' /var/log/nginx/access.log | sort | uniq -c | sort -nr | head
  awk -F'"' '{print $6}' /var/log/nginx/access.log | sort | uniq -c | sort -rn | head -5
  awk -F: '$3 == 0 {print $1}' /etc/passwd
  awk '{n++; t+=$NF} END {if (n > 0) printf "%.3f\n", t/n}' /var/log/nginx/timing.log
  df -P | awk 'NR>1 && $5+0 > 85 {print $6, $5}'
  zgrep -h ' 502 ' /var/log/nginx/access.log.*.gz | wc -l
  zcat /var/log/syslog.2.gz | grep -i segfault
  grep "$(date '+%b %e')" /var/log/auth.log | grep -c Accepted
  grep -B2 -A15 -m3 Traceback /srv/api/logs/app.log
  grep -rn proxy_pass /etc/nginx/
  grep -R "max_connections" /etc/postgresql
  grep -vE '^\s*(#|$)' /etc/ssh/sshd_config
  grep -rn 'DB_POOL' /srv/api --include='*.py'
  sed -n '/14:05:00/,/14:10:00/p' /var/log/app/api.log
  sed -n '120,160p' /etc/haproxy/haproxy.cfg
  sed -e 's/#.*//' -e '/^$/d' /etc/redis/redis.conf
  cut -d' ' -f1 /var/log/apache2/access.log | sort -u | wc -l
  jq -r 'select(.level=="error") | .msg' /var/log/app/events.json | sort | uniq -c
  diff -u /etc/nginx/nginx.conf /etc/nginx/nginx.conf.bak
  cat /etc/nginx/sites-enabled/*
  head -c 300 /srv/api/VERSION
  stat -c '%U:%G %a %n' /srv/api/uploads
  namei -l /var/www/shop/public/index.php
  readlink -f /srv/api/current
  sha256sum /usr/local/bin/api
  file /var/crash/*
  tar -tzvf /var/backups/etc-2026-03-01.tar.gz | head
  gzip -t /var/backups/db.sql.gz && echo intact
  unzip -l /tmp/release.zip
  sudo nginx -t
  sudo nginx -T 2>/dev/null | grep -n server_name
  nginx -V 2>&1 | tr ' ' '\n' | grep module
  sudo apachectl configtest
  sudo sshd -T | grep -i passwordauth
  sudo haproxy -c -f /etc/haproxy/haproxy.cfg
  sudo ss -tlnp
  ss -tan state time-wait | wc -l
  ss -tn '( dport = :5432 )'
  ss -s
  netstat -ant | awk '{print $6}' | sort | uniq -c
  ip -br addr
  ip -s link show eth0
  ip route get 10.0.4.7
  ip neigh
  ethtool -S eth0 | grep -i drop
  cat /etc/resolv.conf /etc/hosts
  resolvectl status
  sudo iptables -t nat -L -n -v --line-numbers
  sudo nft list ruleset
  sudo ufw status verbose
  sysctl net.netfilter.nf_conntrack_count net.netfilter.nf_conntrack_max
  sysctl -a 2>/dev/null | grep somaxconn
  lsblk -o NAME,SIZE,FSTYPE,MOUNTPOINT
  mount | grep ' ro,'
  findmnt -T /var/lib/postgresql
  sudo lvs; sudo vgs
  sudo smartctl -H /dev/sda
  swapon --show
  openssl x509 -in /etc/letsencrypt/live/shop.example.com/fullchain.pem -noout -enddate -subject
  openssl x509 -noout -checkend 604800 -in /etc/ssl/certs/api.crt
  ssh-keygen -lf ~/.ssh/authorized_keys
  dpkg -l | grep -i openssl
  apt list --upgradable 2>/dev/null
  apt-cache policy nginx
  grep ' upgrade ' /var/log/dpkg.log | tail
  rpm -qa --last | head -20
  rpm -q --qf '%{VERSION}\n' kernel
  node --version; python3 -V; java -version
  git -C /srv/api log --oneline -10
  cd /srv/api && git status -sb && git rev-parse --short HEAD
  git diff HEAD~1 --stat
  git log --since='2 days ago' --pretty=format:'%h %an %s' -- config/
  git branch -a --contains 4f2a9c1
  git show 4f2a9c1 -- deploy/nginx.conf
  docker ps -a --format 'table {{.Names}}\t{{.Status}}'
  docker logs --tail 200 --since 15m api 2>&1 | grep -i error
  docker stats --no-stream
  docker inspect -f '{{.State.OOMKilled}} {{.State.ExitCode}}' api
  docker inspect --format '{{json .State.Health}}' api | jq .
  docker system df -v
  docker network inspect bridge
  docker compose -f /srv/shop/compose.yml ps
  cd /srv/shop && docker compose logs --tail=50 web
  sudo crictl ps -a
  kubectl get pods -A -o wide | grep -v Running
  kubectl -n shop describe pod api-7d9f8-x2k4q
  kubectl logs -n shop deploy/api -c app --previous --tail=100
  kubectl get events -n shop --sort-by=.lastTimestamp | tail -30
  kubectl top pods -n shop --sort-by=memory
  kubectl get nodes -o jsonpath='{range .items[*]}{.metadata.name}{"\n"}{end}'
  kubectl get deploy,svc,ingress -n shop
  kubectl rollout status deployment/api -n shop --timeout=60s
  kubectl get --raw /readyz?verbose
  kubectl auth can-i list pods -n shop
  helm list -A
  helm history shop -n shop --max 5
  sudo supervisorctl status
  sudo fail2ban-client status sshd
  postqueue -p | tail -1
  pg_isready
  echo "== disk"; df -h /; echo "== mem"; free -m
`;

export const WRITES = lines`
  sudo systemctl restart nginx
  systemctl reset-failed
  systemctl daemon-reload && systemctl status api
  sudo nginx -t && sudo nginx -s reload
  service cron restart
  sudo journalctl --vacuum-size=500M
  journalctl --rotate
  sudo dmesg -c
  sudo truncate -s 0 /var/log/nginx/access.log
  : > /var/log/app/api.log
  cat /dev/null > /var/log/syslog
  find /var/log -name '*.gz' -mtime +30 -delete
  find /tmp -type f -atime +7 -exec rm -f {} +
  find /var/cache/app -type f | xargs rm
  sudo logrotate -f /etc/logrotate.conf
  gzip /var/log/app/api.log.1
  gunzip -k /var/backups/db.sql.gz
  tar -czf /tmp/logs.tgz /var/log/app
  tar xf release.tar -C /srv/api
  unzip -o /tmp/release.zip
  sudo sed -i 's/worker_connections 768/worker_connections 4096/' /etc/nginx/nginx.conf
  sed -n '/ERROR/w /tmp/errors' /var/log/app/api.log
  awk '{print > "/tmp/by-status-" $9}' /var/log/nginx/access.log
  ps aux | awk '/defunct/ {system("kill " $2)}'
  sort -u -o /etc/hosts.deny /etc/hosts.deny
  journalctl -u api --since today > /tmp/api.log
  dmesg | tee /tmp/dmesg.txt
  echo 3 | sudo tee /proc/sys/vm/drop_caches
  sudo sysctl -w vm.swappiness=10
  sysctl net.core.somaxconn=4096
  sudo sysctl -p
  kill -HUP $(cat /run/nginx.pid)
  sudo fuser -k 8080/tcp
  sudo ss -K dst 10.0.4.7
  sudo ip link set eth0 mtu 1400
  sudo ip neigh flush all
  sudo iptables -I INPUT -s 203.0.113.9 -j DROP
  sudo ufw allow 443/tcp
  sudo ethtool -G eth0 rx 4096
  sudo conntrack -F
  sudo mount -o remount,rw /
  sudo swapon -a
  sudo smartctl -t short /dev/sda
  sudo date -s '2026-03-01 10:00'
  sudo timedatectl set-ntp true
  sudo chronyc makestep
  sudo hostnamectl set-hostname web-3
  crontab /tmp/new-cron
  sudo apt update
  sudo dpkg --configure -a
  sudo rpm -Uvh agent.rpm
  git -C /srv/api pull
  git fetch --all
  git stash
  git branch hotfix
  git tag v2.4.1
  git config user.email ops@example.com
  docker restart api
  docker system prune -f
  docker exec api cat /app/config.yml
  docker compose up -d
  kubectl -n shop delete pod api-7d9f8-x2k4q
  kubectl rollout undo deployment/api
  kubectl exec -n shop api-7d9f8-x2k4q -- ls
  kubectl config use-context staging
  kubectl cluster-info dump --output-directory=/tmp/dump
  helm rollback shop 41
  sudo supervisorctl restart worker
  sudo fail2ban-client set sshd unbanip 203.0.113.9
  postqueue -f
  openssl req -new -key api.key -out api.csr
  ssh-keygen -R web-2
  curl -sS https://shop.example.com/health
  dig +short shop.example.com
  ping -c 3 10.0.4.7
  openssl s_client -connect shop.example.com:443 </dev/null | openssl x509 -noout -dates
  sudo tcpdump -i eth0 -w /tmp/cap.pcap -c 100
  sudo strace -p 4312
  cat /srv/api/.env
  sudo grep deploy /etc/shadow
  sudo cat /proc/4312/environ | tr '\0' '\n'
  env | grep DATABASE
  cat ~/.aws/credentials
  docker inspect api
  docker compose config
  kubectl get secret db -n shop -o yaml
  helm get values shop
  systemctl show api
`;
