import { type Catalogue, type Given, notKnown, type Objection } from '../entry.js';

/** These print only what is public in a file, so `-in` may name one that also holds a key. */
export const CERTIFICATES: Catalogue = {
  openssl: {
    commands: {
      version: { options: '-a -d -v', words: true },
      x509: {
        options: `-in= -inform= -noout -text -dates -startdate -enddate -subject -issuer -serial -fingerprint -sha1 -sha256
          -md5 -hash -subject_hash -issuer_hash -ext= -purpose -pubkey -modulus -email -ocsp_uri -nameopt= -certopt= -dateopt=
          -checkend= -checkhost= -checkip=`,
        words: true,
        check: checkLocal,
      },
      crl: { options: '-in= -inform= -noout -text -issuer -lastupdate -nextupdate', words: true, check: checkLocal },
      req: { options: '-in= -inform= -noout -text -subject -verify -modulus', words: true, check: checkLocal },
      verify: {
        options: '-CAfile= -CApath= -untrusted= -verbose -show_chain -partial_chain -purpose= -verify_hostname=',
        words: true,
        operands: 'names',
        check: checkLocal,
      },
      'md5 sha1 sha256': { operands: 'files' },
    },
  },
  'ssh-keygen': { options: '-lLv -Ef=', needs: '-l -L' },
};

/** OpenSSL fetches a certificate that is named by a URL. */
function checkLocal({ options, operands }: Given): Objection {
  const words = [...options.flatMap(({ value }) => value ?? []), ...operands];
  const url = words.find(({ shape }) => shape.includes(':'));
  return url && notKnown(url.text);
}
