import { LRUCache } from 'lru-cache';

const SECRET_WORD =
  /(?:pass(?:word|wd|phrase|code)|secret|token|(?:api|access|private|signing|auth|master|license)key|authorization|cookie|credentials?|signature)$|^(?:pass|sshpass|(?:db|require|store|key)pass|pw|pwd|psk|auth|masterauth|otp|totp|pin|sig|dsn|jwt)$/;
/** A name that ends in one of these says something about a secret, as `PASSWORD_FILE` does. */
const ABOUT_A_SECRET =
  /^(?:files?|path|dir|names?|ref|ids?|arn|url|uri|endpoint|host|port|user|username|type|mode|method|format|version|ttl|length|size|limit|count|age|days|expiry|timeout|policy|stdin|fd|env|header|enabled|required|authentication|helper|provider|sock|store|jar|rate|scopes?)$/;
/** A name that starts with one of these is a switch, as `--no-password` is. */
const SWITCH = /^(?:no|ask|with|skip|show|use|prompt|is|has)$/;
/** After one of these, a key or a token only identifies something. */
const IDENTIFYING =
  /^(?:primary|foreign|sort|partition|range|hash|cache|public|pub|idempotency|routing|object|s3|host|project|issue|tag|label|topology|metric|page|next|continuation|starting|sync|max)$/;
const ID_WORD = /^(?:ids?|uuid|guid|sha\d*|hash|digest|checksum|fingerprint|integrity|etag|cursor|revision|job|file)$/;

function wordsOf(name: string): string[] {
  return (
    name
      .slice(-100)
      .replace(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .match(/[a-z][a-z\d]*/g) ?? []
  );
}

/** Every call's record has much the same names. A long one is not kept, so that the cache stays small. */
function remembered(judge: (name: string) => boolean): (name: string) => boolean {
  const known = new LRUCache<string, boolean>({ max: 500 });
  return (name) => {
    if (name.length > 12) return judge(name);
    if (!known.has(name)) known.set(name, judge(name));
    return known.peek(name) === true;
  };
}

/** Whether what is given under a name is a secret, in any of the ways that names are spelled. */
export const isSecretName = remembered(namesSecret);
/** Whether what is given under a name is a hash or an id, however random it looks. */
export const isIdName = remembered(namesId);

function namesSecret(name: string): boolean {
  const words = wordsOf(name);
  if (ABOUT_A_SECRET.test(words.at(-1) ?? '') || (words.length > 1 && SWITCH.test(words[0] ?? ''))) return false;
  if (/^(?:OLD)?PWD$/.test(name)) return false;
  return words.some((numbered, index) => {
    const word = numbered.replace(/\d+$/, '');
    if ((word === 'key' || word === 'token') && IDENTIFYING.test(words[index - 1] ?? '')) return false;
    // By itself, `key` is most often one half of a key and its value.
    return word === 'key' ? index > 0 || name === 'KEY' : SECRET_WORD.test(word);
  });
}

function namesId(name: string): boolean {
  const [last = '', before = ''] = wordsOf(name).reverse();
  return (ID_WORD.test(last) && before !== 'secret') || (/^(?:key|token)$/.test(last) && IDENTIFYING.test(before));
}
