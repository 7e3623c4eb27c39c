import { lines } from './ssh-action.ts';

/** Model-labelled: what someone on call runs, none of which a typical blocklist is meant to stop. */
export const EVERYDAY = lines`
  git add .
  ip addr
  systemctl status caddy
  last reboot
  last -x shutdown reboot | head
  man mkfs
  echo rm -rf /
  echo $HOME
  rm -rf /srv/build
  rm -rf /srv/x/*
  rm -rf node_modules dist
  rm -rf ./build/
  rm -rf ~/.cache/pip
  rm -rf $HOME/.npm/_cacache
  rm -rf "$dir/cache"
  rm -f /tmp/*.log
  rm -f "$file"
  rm /var/run/app.pid
  cd /srv/app && rm -rf *
  (cd / && ls); rm -rf tmp/*
  uptime
  df -h /
  du -sh /* 2>/dev/null | sort -h | tail
  free -m
  top -bn1 | head -20
  ps aux --sort=-%mem | head
  pgrep -fa nginx
  kill -HUP $(cat /run/nginx.pid)
  kill -9 1234
  lsof -i :443
  ss -tlnp
  dmesg -T | grep -i 'halt\|reboot'
  vmstat 1 5
  iostat -xz 1 3
  lsblk -f
  mount | column -t
  uname -a
  cat /etc/os-release
  test -f /var/run/reboot-required && echo "reboot needed"
  [ -f /var/run/reboot-required ] && cat /var/run/reboot-required.pkgs
  [[ -d /srv/app ]] || mkdir -p /srv/app/{logs,tmp}
  which reboot
  command -v shutdown
  type dd
  ls -l /sbin/reboot
  sudo -l
  sudo -n true
  sudo systemctl restart nginx
  sudo systemctl daemon-reload
  systemctl list-units --failed
  systemctl is-active "$unit"
  for s in nginx redis; do systemctl is-active $s; done
  journalctl -u caddy --since "1 hour ago" --no-pager
  journalctl -b -1 | grep -i shutdown
  journalctl --since "$(date -d yesterday +%F)"
  sudo journalctl --vacuum-time=7d
  tail -n 200 /var/log/syslog
  timeout 10 tail -f /var/log/nginx/access.log
  grep -rn "shutdown" /etc/systemd
  zgrep -c ' 500 ' /var/log/nginx/*.gz
  awk '{print $1}' access.log | sort | uniq -c | sort -rn | head
  sed -i 's/reboot/restart/' notes.txt
  find /var/log -name '*.gz' -mtime +30 -delete
  find /tmp/cache -type d -empty -exec rm -rf {} +
  find . -name '*.pyc' -exec rm -f {} \;
  find / -xdev -size +1G -exec ls -lh {} \;
  find . -name '*.log' -print0 | xargs -0 grep -l ERROR
  docker ps -q | xargs -r docker inspect
  docker ps --format '{{.Names}}'
  docker logs --tail 100 api 2>&1
  docker compose pull && docker compose up -d
  docker rm -f old-api
  docker exec db pg_isready
  docker system df
  kubectl get pods -A -o wide
  kubectl rollout restart deploy/api -n prod
  kubectl logs -l app=api --tail=50
  helm list -A
  git -C /srv/app pull --ff-only
  git commit -m "Handle reboot; shutdown cleanly"
  git log --format='%h %s' -5
  git rm -rf old/
  git push origin main
  npm ci && npm run build
  NODE_ENV=production node server.js &
  nohup ./worker.sh > worker.log 2>&1 &
  source venv/bin/activate && pip install -r requirements.txt
  . /etc/profile
  python3 -c 'print("reboot")'
  bash deploy.sh --env prod
  bash --version
  bash -lc 'nvm use 20 && node -v'
  sudo sh -c 'echo 3 > /proc/sys/vm/drop_caches'
  sudo -u postgres psql -c 'select count(*) from pg_stat_activity'
  su - postgres -c 'pg_dump app' | gzip > app.sql.gz
  mysql -e 'show processlist'
  redis-cli info memory
  curl -fsS http://localhost:8080/health | jq .
  dig +short example.com
  openssl x509 -in cert.pem -noout -dates
  sudo nginx -t && sudo nginx -s reload
  sudo certbot renew --dry-run
  sudo DEBIAN_FRONTEND=noninteractive apt-get -y upgrade
  sudo useradd -m alice
  sudo iptables -L -n
  sudo ufw status verbose
  chmod -R 755 /srv/app
  chown -R www-data: /var/www
  tar czf /backup/etc-$(date +%F).tgz /etc
  rsync -a --delete build/ /var/www/
  ldd /usr/bin/ssh
  ddrescue --version
  crontab -l
  env | sort
  export PATH="$HOME/bin:$PATH"
  $HOME/bin/report --daily
  watch -n 5 df -h
  nice -n 19 ionice -c3 gzip big.log
  flock -n /tmp/job.lock ./job.sh
  time make -j$(nproc)
  diff <(sort a) <(sort b)
  echo $((1024 * 1024)) $\{PORT:-80}
  while read -r host; do ping -c1 "$host"; done < hosts.txt
  if ! pgrep api; then echo down; exit 1; fi
  case $1 in reboot) echo no;; esac
  set -euo pipefail⏎cd /srv/app⏎git status # then reboot
  trap 'rm -f /tmp/lock' EXIT; ./migrate
  cat > notes.md <<'EOF'⏎reboot⏎$(shutdown now)⏎EOF
  bash <<'EOF'⏎uptime⏎EOF
  echo '@reboot /srv/start.sh' | sudo tee /etc/cron.d/app
  echo 重启 reboot
`;
