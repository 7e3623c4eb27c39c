const ENTITIES = { amp: '&', lt: '<', gt: '>', quot: '"', '#39': "'" };
const decode = (text) => text.replace(/&(amp|lt|gt|quot|#39);/g, (_, name) => ENTITIES[name]);
const attributesOf = (tag) =>
  Object.fromEntries([...tag.matchAll(/([\w-]+)="([^"]*)"/g)].map(([, name, value]) => [name, decode(value)]));
const elements = (html, name) =>
  [...html.matchAll(new RegExp(`<${name}\\b([^>]*?)(?:/>|>(.*?)</${name}>)`, 'gs'))].map(([, tag, inner = '']) => ({
    ...attributesOf(tag),
    inner,
  }));

/** The words of a page's main part, or of any piece of our HTML. */
export const textOf = (html) => decode(html.replace(/^.*<main[^>]*>/s, '').replace(/<[^>]+>/g, ''));

/** Where the first link with that label leads. */
export const linkTo = ({ html }, label) => elements(html, 'a').find(({ inner }) => inner === label).href;

/** What the first form with a button of that label would send when it is pressed, and its mistakes by field. */
export function formWith(page, label) {
  const isIt = ({ inner }) => inner === label;
  const form = elements(page.html, 'form').find(({ inner }) => elements(inner, 'button').some(isIt));
  if (!form) throw new Error(`There is no button "${label}" in: ${textOf(page.html)}`);
  const all = (name) => elements(form.inner, name);
  const chosen = (options) => (options.find((it) => 'selected' in it) ?? options[0])?.value;
  const fields = [
    ...all('input').filter((it) => it.type !== 'checkbox' || 'checked' in it),
    ...all('textarea').map(({ name, inner }) => ({ name, value: decode(inner).slice(1).replace(/\r?\n/g, '\r\n') })),
    ...all('select').map(({ name, inner }) => ({ name, value: chosen(elements(inner, 'option')) })),
    all('button').find(isIt),
  ];
  const mistakes = all('label').flatMap(({ inner }) => {
    const mistake = elements(inner, 'small').find((it) => it.class === 'mistake');
    return mistake ? [[attributesOf(inner).name, textOf(mistake.inner)]] : [];
  });
  return {
    action: new URL(form.action ?? '', page.url),
    fields: Object.fromEntries(fields.filter(({ name }) => name).map(({ name, value = '' }) => [name, value])),
    mistakes: Object.fromEntries(mistakes),
  };
}
