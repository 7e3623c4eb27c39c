const MONTHS = 'january february march april may june july august september october november december'.split(' ');

const padded = (number: string | number = 0): string => String(number).padStart(2, '0');

/**
 * Spells a value as an input of that type holds it (HTML, 4.10.5.1). What is ambiguous, such as 03/04/2026, is left
 * as it is, for the input to refuse.
 */
export function pickerValue(type: string, given: string): string {
  const text = given.trim().toLowerCase();
  if (type === 'date') return dateOf(text);
  if (type === 'time') return timeOf(text);
  if (type === 'month') return text && dateOf(/^\d/.test(text) ? `${text}-1` : `1 ${text}`).replace(/-01$/, '');
  if (type === 'week') return text.replace(/-?w(\d\d?)$/, (_, week) => `-W${padded(week)}`);
  if (type === 'range') return text ? String(Number(text)) : text;
  if (type === 'color') return text.replace(/^#?/, '#').replace(/^#(.)(.)(.)$/, '#$1$1$2$2$3$3');
  const [, date, time] = /^(.{1,40}?\d)(?:t|,? )(\d\d?:.*)$/.exec(text) ?? [];
  return date && time ? `${dateOf(date)}T${timeOf(time).replace(/^(.{5}):00$/, '$1')}` : text;
}

function dateOf(text: string): string {
  const parts = text.replace(/(?<=\d)(?:st|nd|rd|th)\b/, '').split(/[\s,./-]+/);
  const [first = '', second = '', third = ''] = parts;
  if (parts.length !== 3) return text;
  const named = (word: string): number => MONTHS.findIndex((month) => word.length >= 3 && month.startsWith(word)) + 1;
  const spelt = (year: string, month: string, day: string): string =>
    `${year}-${padded(named(month) || month)}-${padded(day)}`;
  if (/^\d{4}$/.test(first)) return spelt(first, second, third);
  if (named(first) || Number(second) > 12) return spelt(third, first, second);
  return named(second) || Number(first) > 12 || first === second ? spelt(third, second, first) : text;
}

function timeOf(text: string): string {
  const [, hour, minute, rest = '', half] = /^(\d\d?)(?::(\d\d)(:[\d.]+)?)? ?(?:([ap])\.?m\.?)?$/.exec(text) ?? [];
  if (!hour || !(minute || half) || (half && Number(hour) > 12)) return text;
  return `${padded(half ? (Number(hour) % 12) + (half === 'p' ? 12 : 0) : hour)}:${padded(minute)}${rest}`;
}
