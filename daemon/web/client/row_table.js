// A study's rows as a table, whatever their columns.

import {h, table} from './dom.js';
import {flattened, plain, shortened, titled} from './format.js';

/** Longer cells are prose, and wrap. */
const unwrappedLengthMax = 40;

/**
 * `entries` are `{unit, row}`. A column that is empty or false all the way down is left out, and so is `without`.
 * With `linkTo`, each row starts with a link to its unit, and long texts are cut short.
 */
export function rowTable(entries, {linkTo, without} = {}) {
  const rows = entries.map(({row}) => flattened(row));
  const columns = [...new Set(rows.flatMap(Object.keys))]
    .filter(name => name !== without && rows.some(row => row[name] !== false && plain(row[name]) !== ''));
  const cell = text => (text.length > unwrappedLengthMax ? h('div.prose', {}, linkTo ? shortened(text, 240) : text) : text);
  const opener = unit => (linkTo ? [h('a', {href: linkTo(unit), 'aria-label': `Read ${unit}`}, 'Read')] : []);
  return table('Rows', [...(linkTo ? ['Conversation'] : []), ...columns.map(titled)], rows.map((row, i) =>
    ({key: entries[i].unit, cells: [...opener(entries[i].unit), ...columns.map(name => cell(plain(row[name])))]})));
}
