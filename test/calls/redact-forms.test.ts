import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { redactText } from '../../server/calls/redact.ts';

const kept = (text) => redactText(text, (same) => same);
const bytes = (seed) => createHash('sha512').update(String(seed)).digest();
const random = (seed, length) => bytes(seed).toString('base64').replace(/\W/g, '').slice(0, length);
const R = random('a', 36);
const HEX = bytes('b').toString('hex').slice(0, 64);
const lines = (text) => text.trim().split('\n');

// What stands between « and » is hidden, and all the rest stays.
const SECRETS = lines(String.raw`
STRIPE_KEY=«x» node app.js
REACHER_MASTER_KEY=«x» reacher serve
KEY=«hunter2» ./run
export OPENAI_API_KEY="«hunter2»"; ls
MYSQL_PWD=«hunter2» mysql app
SSHPASS=«hunter2» sshpass -e ssh web
PGPASSWORD=«hunter2» psql -p 5432
PASSWORD='«a b;c»' ./run; uptime
PASSWORD="«a b|c»" ./run
PASSWORD=«a\ b\;c» ./run
sh -c "DB_PASS='«a b;c»' ./run"
SECRET_KEY_BASE=«${HEX}» rails s
docker run -e POSTGRES_PASSWORD=«hunter2» -p 5432:5432 postgres
java -Dspring.datasource.password=«hunter2» -jar app.jar
helm upgrade app . --set auth.rootPassword=«hunter2»
$env:API_TOKEN = '«hunter2»'
setx API_KEY «hunter2»
reacher --url x rch_admin_«${R}»
mysql -u root -p«hunter2» app
mysql -u root -p'«a b;c»' app
mysqldump --single-transaction -p«hunter2» app | gzip
mariadb --password=«hunter2»
mysqladmin -u root password «hunter2»
sshpass -p «hunter2» ssh -p 2222 web
sshpass -p'«hunter 2»' scp a web:
docker login -u ci -p «hunter2» registry.example.com
podman login --password «hunter2» quay.io
az login -u ana -p «hunter2»
echo «hunter2» | docker login -u ci --password-stdin
echo «hunter2» | sudo -S systemctl restart app
echo '«a b;c»' | sudo -kS id
printf '%s\n' «hunter2» | sudo -S id
sudo -S id <<< «hunter2»
echo "«ana:hunter2»" | sudo chpasswd
echo «hunter2» | passwd --stdin ana
echo «hunter2» | gh auth login --with-token
psql -c "ALTER USER app PASSWORD '«hunter2»'"
psql -c "create role app with login password '«a b;c»';"
mysql -e "CREATE USER app IDENTIFIED BY '«hunter2»'"
mysql -e "ALTER USER app IDENTIFIED WITH mysql_native_password BY '«hunter2»'"
psql "host=db user=app password=«hunter2» dbname=app"
sqlcmd -S db -U sa -P «hunter2»
app --db "Server=db;User Id=sa;Pwd=«hunter2»;"
sqlplus scott/«tiger»
mongosh -u app -p «hunter2»
redis-cli -h cache -a «hunter2» ping
redis-cli config set requirepass «hunter2»
redis-cli -u redis://:«hunter2»@cache:6379
psql postgres://app:«p@ss»@db/app
git clone https://«${HEX}»@git.example.com/a.git
ldapsearch -D cn=admin -w «hunter2» -b dc=a
snmpwalk -v2c -c «hunter2» switch
ipmitool -H bmc -U admin -P «hunter2» power status
smbclient //files/share -U ana%«hunter2»
htpasswd -b .htpasswd ana «hunter2»
rabbitmqctl add_user app «hunter2»
vault login «hunter2»
net user ana «hunter2» /add
nmcli dev wifi connect Office password «hunter2»
ConvertTo-SecureString "«hunter2»" -AsPlainText -Force
Connect-Thing -Password «hunter2»
ssh-keygen -t ed25519 -N '«hunter 2»' -f key
openssl pkcs12 -in a.p12 -password «pass:hunter2»
openssl rsa -in a.pem -passin pass:«hunter2»
openssl enc -aes-256-cbc -k «hunter2» -in a
keytool -list -storepass «hunter2»
gpg --batch --passphrase «hunter2» -d a.gpg
unzip -P «hunter2» a.zip
7z x -p«hunter2» a.7z
usermod -p '«$6$salt$${R}»' ana
mc alias set store http://store:9000 admin «hunter2»
aws configure set aws_secret_access_key «hunter2»
aws ssm put-parameter --name /db --value «hunter2»
npm config set //registry.example.com/:_authToken «hunter2»
git config --global github.token «hunter2»
gh secret set DEPLOY --body «hunter2»
kubectl create secret generic db --from-literal=a=«hunter2» --from-literal=b=«hunter3»
tailscale up --authkey «hunter2»
curl -su ana:«hunter2» https://a.test
curl --user 'ana:«hunter2»' https://a.test
curl -H 'X-Api-Key: «hunter2»' https://a.test
curl -H "Authorization: Basic «YTpi»" https://a.test
curl -H 'Cookie: «a=1; session=hunter2»' https://a.test
curl -d 'user[password]=«hunter2»&a=1' https://a.test
curl -d '{"clientSecret": "«a b;c»"}' https://a.test
curl -X POST https://hooks.slack.com/services/«T01/B02/abcdefgh»
curl https://discord.com/api/webhooks/«1234567890/abc-def»
curl https://chat.example.com/hooks/«k3j4h5g6f7d8s9a0q1w2e3r4t5»
curl https://api.telegram.org/bot«123456:abcdefgh»
./deploy npm_«${R}»
./deploy AIza«${R}»
./deploy «${R}»
./deploy «wJalrXUtnFEMI/K7MDENG/bPxRfiCYzk3Qp9TbKEy»
./deploy «${bytes('c').toString('base64url').slice(0, 43)}»
oathtool --totp -b «JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXQ»
echo «${btoa('DB_PASSWORD=hunter2000;\n')}» | base64 -d > .env
`);

const ORDINARY = lines(`
cat /etc/passwd
getent passwd ana
grep -ri password /etc/app
grep "token=" a; touch m; echo "b"
grep 'password=' a.log | wc -l; echo 'b'
echo "'" 'token='; touch m; echo ''
passwd -S ana
mkdir -p /srv/app/releases
ssh -p 2222 deploy@web uptime
scp -P 2222 a.txt web:
ps -p 1234 -o pid,cmd
cp -p a b
mysql -u root -p app
mysql -P 3306 -h db -e 'select 1'; mkdir -pv a
psql -p 5432 --no-password app
docker run -p 8080:80 -u 1000:1000 nginx
docker run -v /etc/passwd:/etc/passwd:ro alpine
docker login -u ci --password-stdin registry.example.com
docker pull registry.example.com/team/token:1.2.3
docker pull nginx@sha256:${HEX}
docker logs ${HEX}
docker service ps k3j4h5g6f7d8s9a0q1w2e3r4t
redis-cli -p 6379 info
sudo -u postgres psql
echo hello | sudo tee /etc/motd
sort --key=2 -t, a.csv
ansible-playbook --ask-become-pass site.yml
PASSWORD_FILE=/run/secrets/db ./run
SSH_KEY=~/.ssh/id_ed25519 ./run
GOOGLE_APPLICATION_CREDENTIALS=/etc/app/account.json ./run
TOKEN=$GITHUB_TOKEN ./run
TOKEN="$(cat token.txt)" ./run
curl -H "Authorization: Bearer $TOKEN" https://a.test
psql postgres://app:$PGPASSWORD@db/app
CACHE_KEY=v2 PRIMARY_KEY=id MAX_TOKENS=100 ./run
PWD=/ ./run
sed -i 's/a/PasswordAuthentication=no/' sshd_config
ssh -o StrictHostKeyChecking=accept-new web
kubectl get secret db-credentials -n prod
kubectl logs api-gateway-7d9f8b6c5d-x2k4p -c istio-proxy
kubectl describe pod prometheus-kube-prometheus-stack-prometheus-0
kubectl get validatingwebhookconfigurations.admissionregistration.k8s.io
kubectl get pvc pvc-3f2b8c1e-9a4d-4e7b-8c6f-1d2e3f4a5b6c
aws secretsmanager describe-secret --secret-id prod/db
aws iam get-policy --policy-arn arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly
echo arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod-db
aws ec2 describe-instances --instance-ids i-0abcd1234ef567890
aws s3api get-object --bucket logs --key 2026/01/02/app.log out
aws s3 ls s3://logs/AWSLogs/123456789012/CloudTrail/eu-west-1/20260102T030405Z
git show ${HEX.slice(0, 40)}
git checkout feature/PROJ-1234-add-OAuth2-login-to-WebUI
git log --author=ana --since=2026-01-02T03:04:05Z
echo "${HEX}  app.tar.gz" | sha256sum -c
certutil -verify ${HEX.toUpperCase().slice(0, 40)}
grep 3F2B8C1E-9A4D-4E7B-8C6F-1D2E3F4A5B6C app.log
grep 01ARZ3NDEKTSV4RRFFQ69G5FAV app.log
grep request_id=${R} app.log
grep SHA256:${R} auth.log
grep sha512-${R} package-lock.json
grep h1:${R} go.sum
echo 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${R} ana' >> authorized_keys
ls /nix/store/b6gvzjyb2pg0kjfwrjmg1vfhh54ad73z-firefox-33.1
ls /var/lib/docker/overlay2/${HEX}/diff
cat src/main/java/com/example/AbstractSingletonProxyFactoryBean.java
grep -r getUserAccountByIdAndTenant src
grep ERR_SSL_VERSION_OR_CIPHER_MISMATCH app.log
openssl s_client -cipher ECDHE-RSA-AES256-GCM-SHA384 -connect web:443
Get-WmiObject Win32_PerfFormattedData_PerfOS_Processor
apt-get install linux-image-6.1.0-18-cloud-amd64
systemctl status sk-learn-training-scheduler.service
echo ${btoa('systemctl restart nginx && uptime')} | base64 -d | sh
powershell -EncodedCommand ${Buffer.from('Get-Service | Select Name', 'utf16le').toString('base64')}
GET https://api.stripe.com/v1/payment_intents/pi_3MtwBwLkdIwHu7ix28a3tqPa
GET https://sheets.googleapis.com/v4/spreadsheets/${R}/values/A1
GET https://a.test/items?pageToken=${R}&sort_key=name
GET https://api.github.com/repos/acme/app/hooks/12345678
cast balance 0x71C7656EC7ab88b098defB751B7401B5f6d8976F
fill @e3 {{secret:wiki}}
`);

test.each(SECRETS)('hidden: %s', (line) => {
  expect(kept(line.replace(/[«»]/g, ''))).toBe(line.replace(/«.*?»/g, '[REDACTED]'));
});

test.each(ORDINARY)('readable: %s', (line) => {
  expect(kept(line)).toBe(line);
});

test.each([24, 32, 40])('nearly every random word of %i characters is hidden', (length) => {
  const words = Array.from({ length: 500 }, (_, seed) => random(seed, length));
  expect(words.filter((word) => kept(`./run ${word}`).includes(word)).length).toBeLessThanOrEqual(length < 32 ? 10 : 3);
});

test('a secret that lies across the cut is hidden up to it', () => {
  expect(kept(`${'a '.repeat(1_995)}${R}`)).toMatch(/a \[REDACTED\]… \(4026 characters\)$/);
});
