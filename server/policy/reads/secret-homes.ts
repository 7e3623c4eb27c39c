const list = (text: string): string[] => text.trim().split(/\s+/);

/** Files and directories that hold secrets wherever they are. All names here are in lower case. */
export const SECRET_NAMES = list(`
  .env .env.* .env-* .env_* *.env .envrc .ssh .gnupg .aws .azure .kube .docker .oci .gcloud .pulumi .terraform.d
  .password-store .netrc _netrc .pgpass .my.cnf .mylogin.cnf .git-credentials .npmrc .yarnrc.yml .pypirc .s3cfg .boto
  .vault-token .vault_pass* .htpasswd htpasswd .erlang.cookie .*_history .google_authenticator
  id_rsa id_dsa id_ecdsa id_ed25519 id_rsa.* id_rsa_* id_ecdsa_* id_ed25519.* id_ed25519_* *_rsa *_ed25519 ssh_host_*_key
  *.key *.pem *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.keytab *.kdbx *.tfstate *.tfstate.backup *.tfvars *.kubeconfig
  kubeconfig credentials credentials.json credentials.toml credentials.xml credentials.yml credentials.yaml
  application_default_credentials.json service-account.json secrets secrets.json secrets.yml secrets.yaml
  wp-config.php acme.json tailscaled.state kcore psreadline ntds.dit unattend.xml
  .terraformrc .cloudflared .passwd-s3fs
`);

/** Files that look like those above, or lie among them, and are made to be shown. */
export const PUBLIC_NAMES = list(`
  *.pub *.crt authorized_keys known_hosts .env.example .env.sample .env.dist .env.template
  cert.pem chain.pem fullchain.pem ca.pem cacert.pem ca-bundle.pem
`);

/** Homes of secrets by their paths, which also count below another root such as `/mnt/backup`. */
export const SECRET_PATHS = list(`
  etc/shadow etc/shadow- etc/shadow.* etc/gshadow etc/gshadow- etc/master.passwd etc/security/opasswd
  var/backups/*shadow.bak var/backups/*shadow etc/ssh/ssh_host_*_key etc/credstore etc/credstore.encrypted
  etc/ssl/private etc/pki/*/private etc/letsencrypt/archive etc/letsencrypt/live etc/letsencrypt/keys
  etc/letsencrypt/accounts etc/wireguard etc/openvpn etc/ipsec.secrets etc/ipsec.d/private etc/ppp/*-secrets
  etc/krb5.keytab etc/dropbear etc/networkmanager/system-connections etc/wpa_supplicant
  etc/mysql/debian.cnf etc/postfix/sasl_passwd* etc/pgbouncer/userlist.txt etc/gitlab/gitlab-secrets.json
  etc/apt/auth.conf* etc/kubernetes/pki etc/kubernetes/*.conf etc/rancher etc/reacher
  var/lib/kubelet/pki var/lib/kubelet/pods var/lib/rancher var/lib/etcd var/lib/cloud
  var/lib/docker/containers/*/config.v2.json var/lib/docker/swarm var/lib/tailscale
  etc/gitlab/initial_root_password etc/gitlab-runner/config.toml etc/ceph/*keyring etc/sssd/sssd.conf var/lib/sss
  etc/passwd-s3fs etc/cloudflared/cert.pem etc/cloudflared/*.json tmp/krb5cc*
  var/lib/systemd/credential.secret
  .config/gcloud .config/gh .config/doctl .config/hcloud .config/rclone .config/sops .config/containers/auth.json
  .m2/settings.xml .gradle/gradle.properties .composer/auth.json windows/system32/config
  proc/*/environ proc/*/mem proc/*/root proc/*/cwd proc/*/fd proc/*/map_files proc/*/task/*/environ proc/*/task/*/mem
  proc/*/task/*/root proc/*/task/*/cwd proc/*/task/*/fd
`);

/** What editors, people and log rotation add to the name of a copy. */
export const COPY_SUFFIX = /(?:[~-]|[._-](?:bak|backup|old|orig|save|swp|tmp|new|gz|bz2|xz|zst|\d{1,14})){1,5}$/;

/** Opening these acts: it takes messages from their reader, makes a device, or starts the countdown to a reboot. */
export const ACTING_FILES = list(`
  proc/kmsg dev/watchdog* sys/class/zram-control/hot_add sys/kernel/tracing/trace_pipe sys/kernel/debug/tracing/trace_pipe
  sys/kernel/tracing/per_cpu/*/trace_pipe* sys/kernel/debug/tracing/per_cpu/*/trace_pipe*
`);

/** Trees of system settings and shipped files. Any other may hold an application's `.env` or key at any depth. */
export const OPEN_TREES = list(`
  /etc/nginx /etc/apache2 /etc/httpd /etc/haproxy /etc/caddy /etc/varnish /etc/php* /etc/postgresql /etc/mysql /etc/my.cnf.d
  /etc/redis /etc/postfix /etc/prometheus /etc/supervisor* /etc/systemd /etc/init.d /etc/cron* /etc/logrotate* /etc/rsyslog*
  /etc/sysctl* /etc/security /etc/pam.d /etc/sudoers* /etc/ssh /etc/fail2ban /etc/ufw /etc/apparmor.d /etc/apt /etc/yum.repos.d
  /etc/netplan /etc/network /etc/udev /etc/modprobe.d /etc/profile.d /etc/kubernetes/manifests /usr/local/etc/nginx
  /lib /usr/lib /usr/share/doc /usr/include /var/spool/cron /sys /proc/sys /proc/net /proc/pressure
`);

/** A directory of logs, which is an open tree too, or a log and its rotated copies. */
export const LOGS = /\/logs?(\/|$)|[._]log(?![a-z])[^/]*$/;

/** Directories in which keys are commonly kept under any name. */
export const KEY_DIRECTORY = /\/(ssl|tls|pki|certs?|keys?|private)(\/|$)/;
