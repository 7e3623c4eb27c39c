import type { Span } from '../../core/secrets.js';
import { isSecretName } from './names.js';
import { randomWords } from './random-words.js';
import { valuesIn } from './values.js';

const NAME = String.raw`([\w.-]{1,80})`;
/** This leaves out `name= word`, in which a shell runs the word. */
const ASSIGNS = '(?: {1,3}= {0,3}|=>? {0,3}(?=["\'])|=| {0,3}: {0,3})';

/** Each ends where a value starts, which is a secret if the name in its group says so. */
const NAMED = [
  // A name within a path, an image's name or an ARN assigns nothing with its colon.
  String.raw`(?<![\w.-])(?:(?<!\S/|\w:|\{\{)|(?=[\w.-]{1,80}=)|(?<=env:))${NAME}(?:\\?["'])?\]?${ASSIGNS}`,
  String.raw`(?<!\S)-${NAME} {1,3}(?!-)`,
  String.raw`\b(?:set|setx|setenv|env|config(?! set))(?: -[\w-]{1,20}){0,3} (?:\S{0,80}:)?${NAME} {1,3}(?![-=])`,
  String.raw`<${NAME}>(?=[^\s<]{1,200}</)`,
].map((source) => new RegExp(source, 'gi'));
const SCHEME = /(?:bearer|basic|token|apikey) (?=\S)/iy;

/** The programs that take a password in a way of their own, each with what comes just before it. */
const PROGRAMS: [program: string, lead: string][] = [
  ['mysql\\w*|mariadb[\\w-]*|7z[ar]?|rar|unrar', ' -p(?=\\S)'],
  ['sshpass', '(?<=sshpass(?: -\\w){0,2}) -p ?'],
  [
    '(?:docker|podman|buildah|nerdctl|skopeo|oras|registry|az|oc|cf) login|mongo(?:sh|dump|restore|export|import)?',
    ' -p[ =]?',
  ],
  ['useradd|usermod|cqlsh|cypher-shell|twine', ' -p '],
  ['sqlcmd|bcp|isql|ipmitool|zip|unzip|mosquitto_[ps]ub', ' -P ?'],
  ['redis-cli|valkey-cli', ' (?:-a|AUTH|auth)(?: default)? '],
  ['ldap(?:search|add|modify|delete|passwd|whoami)', ' -w ?'],
  ['snmp(?:get|walk|bulkwalk|set)', ' -[cAX] '],
  ['ssh-keygen', ' -[NP] '],
  ['openssl', ' (?:-[kK]|passwd(?: -\\w{1,5}){0,2}) (?!-)'],
  ['htpasswd', ' -\\w{0,4}b\\w{0,4}(?: -\\w)?(?: \\S{1,200}){1,2} (?=[^\\s;|&>])'],
  ['rabbitmqctl', ' (?:add_user|change_password) \\S{1,100} '],
  ['vault login', '(?<=login) (?!-)'],
  ['net user', '(?<=user) \\S{1,100} (?!/)'],
  ['nmcli|mysqladmin|machine \\S{1,100} login', ' password '],
  ['mc alias set', '(?<=set)(?: \\S{1,200}){3} '],
  ['gh secret set', ' (?:-b|--body)[ =]'],
  ['secretsmanager|put-parameter|keyvault secret set', ' --(?:secret-string|value)[ =]'],
  ['create secret', ' --from-literal[ =][\\w.-]{1,80}='],
  ['curl|wget|http|https|xh', ' (?:-[a-zA-Z]{0,4}[uU]|-a|--(?:proxy-)?user)[ =]?["\']?[^\\s:]{0,100}:'],
  ['smbclient|rpcclient', ' -U ?["\']?[^\\s%]{1,100}%'],
  ['sqlplus', ' \\w{1,60}/'],
];

const READS_PASSWORD = String.raw`sudo\b[^\n;|&]{0,40} (?:-[a-z]{0,3}S|--stdin)|chpasswd|passwd|su |kinit|cryptsetup|[^\n;|&]{0,200}--(?:password-stdin|with-token|passphrase-fd)|gh secret set`;

const ANY_PROGRAM = new RegExp(`\\b(?:${PROGRAMS.map(([program]) => program).join('|')})(?![\\w:-])`);
/** A program's name is looked for behind its lead, as a flag may come twice. */
const PROGRAM_LEADS = PROGRAMS.map(
  ([program, lead]) =>
    new RegExp(`(?=${lead})(?<=\\b(?:${program})(?![\\w:-])(?:[^\\n;|&]|\\\\\\n){0,300})${lead}`, 'g'),
);

/** Each ends where a secret starts in a command. */
const LEADS = [
  /\b(?:password|identified(?: with \w{1,40})? by|ConvertTo-SecureString(?: -String)?) (?=')/gi,
  /\b(?:IDENTIFIED BY|PASSWORD|ConvertTo-SecureString(?: -String)?) (?=\\?")|\bPASSWORD\(/g,
  new RegExp(
    String.raw`\b(?:echo(?: -[ne]{1,2})?|printf(?: ["']?%s(?:\\n)?["']?)?) (?!-[ne]{1,2} |["']?%s)(?=(?:'[^'\n]{0,500}'|"[^"\n]{0,500}"|[^\s;|&]{1,500}) ?\| ?(?:sudo )?(?:${READS_PASSWORD}))`,
    'g',
  ),
  new RegExp(String.raw`(?=<<<)(?<=(?:${READS_PASSWORD})[^\n;|&]{0,200})<<< ?`, 'g'),
];

/** In each, the first group stays and the rest is a secret. */
const SHAPES = [
  /([?&](?:key|code)=)[^\s"'&;|`$]+/g,
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)(?:(?:\s|\\[rn]){0,20}[\w+/=]{32,})+(?:[\w\s+/=\\]{0,60}(?=-----END))?/g,
  /(:\/\/[^\s/:@]{0,100}:)(?!\$[{A-Z])[^\s/;|`(]{1,200}(?=@)/g,
  /(:\/\/)\w{20,200}(?=@)/g,
  /(\bBearer )[\w.~+/=-]{8,}/g,
  /(["']Cookie: ?)(?:[\w.-]{1,80}=[^\s"';`$]{0,1000}(?:; ?)?)+(?=["'])/gi,
  /(?<![\w-])(gh[pousr]_|github_pat_|gl(?:pat|rt|dt)-|xox[a-z]-|xapp-|[sr]k_(?:live|test)_|whsec_|sk-|tskey-|rch_[a-z]{1,12}_|npm_|pypi-|hf_|hv[sb]\.|dop_v1_|shpat_|lin_api_|SG\.|AIza|ya29\.|AGE-SECRET-KEY-|eyJ)(?=[\w.-]{0,60}[A-Z\d])[\w.-]{20,}/g,
  /(hooks\.slack\.com\/\w{1,20}\/|discord(?:app)?\.com\/api\/webhooks\/|webhook\.office\.com\/\w{1,20}\/|hooks\.zapier\.com\/hooks\/catch\/|api\.telegram\.org\/bot|hc-ping\.com\/)[\w/@:-]{8,}/g,
  /(\/(?:web)?hooks?\/)(?=[\w-]{0,60}\d)[\w-]{20,}/g,
  /()\$(?:2[aby]|[156y]|apr1|argon2id?)\$[\w./$=,+]{20,}/g,
];

/** Where a text holds what is probably a secret: by the name or the program before it, by its shape, or as random. */
export function likelySecrets(text: string, isId = false): Span[] {
  const valueAt = valuesIn(text);
  const starts = matches(leadsFor(text), text).map(endOf);
  for (const found of matches(NAMED, text)) {
    if (!isSecretName(found[1] ?? '')) continue;
    SCHEME.lastIndex = endOf(found);
    starts.push(SCHEME.test(text) ? SCHEME.lastIndex : endOf(found));
  }
  const shaped = matches(SHAPES, text);
  const spans = [
    ...starts.map(valueAt).filter((span) => span !== undefined),
    ...shaped.map((found): Span => [found.index + (found[1]?.length ?? 0), endOf(found)]),
  ];
  if (isId) return spans;
  // A well-known prefix says what kind of key it was, so it stays even though the whole word is random.
  const isNew = ([start, end]: Span): boolean => !shaped.some((found) => found.index < end && start < endOf(found));
  return [...spans, ...randomWords(text, (decoded) => likelySecrets(decoded).length > 0).filter(isNew)];
}

/** The leads that could match. Only a text with a space or a bracket is taken for a command. */
function leadsFor(text: string): RegExp[] {
  if (!/[ (]/.test(text)) return [];
  return ANY_PROGRAM.test(text) ? [...PROGRAM_LEADS, ...LEADS] : LEADS;
}

function matches(patterns: RegExp[], text: string): RegExpExecArray[] {
  const all: RegExpExecArray[] = [];
  for (const pattern of patterns) {
    for (let found = pattern.exec(text); found; found = pattern.exec(text)) all.push(found);
  }
  return all;
}

function endOf({ index, 0: found }: RegExpExecArray): number {
  return index + found.length;
}
