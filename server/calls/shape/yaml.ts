import { type ScalarTag, stringify } from 'yaml';
import { Digits, type JsonObject } from '../../core/formats/json.js';

const digitsTag: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: (value) => value instanceof Digits,
  resolve: (text) => new Digits(text),
  stringify: ({ value }) => String(value),
};

/** Only one page is ever converted, so the cost does not grow with the reply, and each page is valid YAML. */
export function withYamlBody(page: JsonObject): JsonObject {
  if (typeof page.body !== 'object' || page.body === null || page.body instanceof Digits) return page;
  const options = { customTags: [digitsTag], lineWidth: 0, aliasDuplicateObjects: false, blockQuote: false };
  return { ...page, body: stringify(page.body, options) };
}
