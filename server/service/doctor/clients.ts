import { DOCUMENT_KIND, readDocument } from '../../auth/client-documents.js';
import { messageOf } from '../../core/errors.js';
import { type Finding, ok, warn } from '../../core/finding.js';
import { clientsOfKind } from '../../store/oauth.js';
import type { Services } from '../services.js';

const MAX_DOCUMENTS = 50;
const FIX = 'Let the server reach that host. Meanwhile, a change to such a document is not seen.';

/** Reads the metadata document of each client that members have used, as a sign-in would. */
export async function checkClientDocuments({ config, db, agents }: Services): Promise<Finding> {
  const check = 'client documents';
  const fetch = agents.fetch(config.REACHER_CIMD_PRIVATE_ORIGINS);
  const urls = await clientsOfKind(db, DOCUMENT_KIND, MAX_DOCUMENTS);
  const attempts = urls.map((url) =>
    readDocument(fetch, url).then(
      () => [],
      (error: unknown) => [`${url}: ${messageOf(error)}`],
    ),
  );
  const failures = (await Promise.all(attempts)).flat();
  if (failures.length > 0) {
    return { check, ...warn(`The last good copy stands in for:\n${failures.join('\n')}`, FIX) };
  }
  const others = urls.length > 0 ? `, and those of ${urls.length} more can be read` : '';
  return { check, ...ok(`Those of Claude and Claude Code are built in${others}`) };
}
