const UNSEEN = 'self::script or self::style or self::noscript or ancestor-or-self::*[@hidden]';

/**
 * A selector for the innermost element that shows a text, best of all nothing else. agent-browser's own `find text`
 * takes the page's title or a script for one, and misses a link that has an icon beside its words.
 */
export function byText(text: string, isExact: boolean): string {
  const words = text.trim().replace(/\s+/g, ' ');
  const letters = isExact ? [] : [...new Set(words.toLowerCase())].filter((it) => it.toUpperCase().length === 1);
  const [from, to] = [`\u00a0${letters.join('').toUpperCase()}`, ` ${letters.join('')}`];
  const shown = `normalize-space(translate(., ${literal(from)}, ${literal(to)}))`;
  const wanted = literal(isExact ? words : words.toLowerCase());
  const innermost = (test: string): string => `*[${test}][not(*[${test}])][not(${UNSEEN})]`;
  const whole = innermost(`${shown} = ${wanted}`);
  const part = `//body[not(.//${whole})]//${innermost(`contains(${shown}, ${wanted})`)}`;
  return `xpath=//body//${whole}${isExact ? '' : ` | ${part}`}`;
}

/** XPath has no escapes, so an apostrophe goes between the other quotes. */
function literal(text: string): string {
  return `concat('${text.replaceAll("'", `', "'", '`)}', '')`;
}
