import { unescape as decodeLeniently } from 'node:querystring';
import type { FileLabel } from '../ports/files.js';
import type { HttpReply, HttpRequest } from '../ports/http.js';

/** What to call a reply as a file. The source has no query, where a signed URL carries its credential. */
export function labelOf({ method, url }: HttpRequest, headers: HttpReply['headers']): FileLabel {
  const [address = ''] = url.trim().split(/[?#]/, 1);
  const disposition = headers['content-disposition'] ?? '';
  // RFC 6266, section 4.3: the encoded name wins.
  const encoded = /filename\*\s*=\s*utf-8'[^']*'([^\s;]+)/i.exec(disposition)?.[1];
  const [, quoted, bare] = /filename\s*=\s*(?:"([^"]*)"|([^\s;]+))/i.exec(disposition) ?? [];
  const plain = !encoded && Buffer.from(quoted ?? bare ?? '', 'latin1').toString();
  const name = plain || decodeLeniently(encoded ?? address.slice(address.lastIndexOf('/') + 1));
  return { name, source: `${method} ${address}`, type: headers['content-type'] };
}
