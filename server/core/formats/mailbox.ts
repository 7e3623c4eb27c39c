import { domainToASCII, domainToUnicode } from 'node:url';

/** A domain in its own letters, without the dot of the root. A look-alike that IDNA would map to it stays as it is. */
export function plainDomain(domain: string): string {
  const bare = domain.normalize().replace(/\.$/, '');
  const unicode = domainToUnicode(bare);
  return unicode && domainToASCII(unicode) === bare ? unicode : bare;
}

/** Equal for the spellings of one email address: Punycode or not, accents composed or not, a final dot or none. */
export function mailboxOf(email: string): string {
  const at = email.lastIndexOf('@') + 1;
  return email.slice(0, at).normalize() + plainDomain(email.slice(at));
}

/** The spellings under which a member with this address may be stored. */
export function spellingsOf(email: string): string[] {
  const mailbox = mailboxOf(email);
  const ascii = mailbox.replace(/[^@]*$/, (domain) => domainToASCII(domain));
  const spellings = [mailbox, ascii].flatMap((it) => [it, it.normalize('NFD')]).flatMap((it) => [it, `${it}.`]);
  return [...new Set([email, ...spellings])].filter((it) => mailboxOf(it) === mailbox);
}
