// Numbers, money and values as people read them.

export const count = number => number.toLocaleString('en');

export const counted = (number, noun, plural = `${noun}s`) => `${count(number)} ${number === 1 ? noun : plural}`;

/** Cents, or three significant digits of a smaller sum. */
export function usd(amount) {
  const decimals = amount > 0 ? Math.min(8, Math.max(2, 2 - Math.floor(Math.log10(amount)))) : 2;
  return `$${amount.toLocaleString('en', {minimumFractionDigits: 2, maximumFractionDigits: decimals})}`;
}

export const moment = time => new Date(time).toLocaleString(undefined, {dateStyle: 'medium', timeStyle: 'short'});

/** "cut_off" as "Cut off". */
export const titled = name => name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ').replaceAll('.', ': ');

/** "" is the file of results. */
export const titleOfFile = name => titled(name.replace(/\.jsonl$/, '') || 'results');

/** Any JSON value, on one line if it has no long text. */
export function plain(value) {
  if (value == null) return '';
  if (Array.isArray(value)) return value.map(plain).join(', ');
  if (typeof value === 'object') return Object.entries(value).map(([name, each]) => `${name}: ${plain(each)}`).join('; ');
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value !== 'number') return String(value);
  return String(Number(Math.abs(value) < 1 ? value.toPrecision(4) : value.toFixed(4)));
}

export const shortened = (text, lengthMax) => (text.length > lengthMax ? `${text.slice(0, lengthMax)}…` : text);

/** The leaves of nested objects, by names such as "scores.f1". */
export function flattened(object, prefix = '') {
  return Object.fromEntries(Object.entries(object).flatMap(([name, value]) =>
    (value?.constructor === Object ? Object.entries(flattened(value, `${prefix}${name}.`)) : [[prefix + name, value]])));
}
