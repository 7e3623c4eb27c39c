import { conventionsOf } from '../../core/apis/conventions.js';
import type { Hop } from './deliver.js';

/**
 * GitHub links the further pages of `/repos/acme/web/issues` as `/repositories/7/issues`. This spells such a link as the
 * request was spelled, so that the rule which allowed the first page allows the rest.
 */
export function withNamedLinks(link: string, { url, action }: Hop): string {
  const { ids } = conventionsOf(action.service);
  if (!ids) return link;
  const asked = url.path.split('/');
  return link.replace(/<([^<>?]*)/g, (whole, target: string) => {
    const linked = target.startsWith(`${url.origin}/`) ? target.slice(url.origin.length).split('/') : [];
    const isSame = ids.some(({ byId, byName, segments }) => {
      const at = linked.indexOf(byId);
      if (at < 0 || !/^\d+$/.test(linked[at + 1] ?? '')) return false;
      return linked.toSpliced(at, 2, byName, ...asked.slice(at + 1, at + 1 + segments)).join('/') === url.path;
    });
    return isSame ? `<${url.origin}${url.path}` : whole;
  });
}
