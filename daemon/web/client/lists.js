// The lists of a run's people, rows and units.

import {link} from './address.js';
import {h, render, table} from './dom.js';
import {plain, shortened, titled, titleOfFile} from './format.js';
import {pager} from './pager.js';
import {rowTable} from './row_table.js';
import {studyOf} from './studies.js';

const answersPerCard = 5;

const textField = (label, name, placeholder) => h('label.wide', {}, label, h('input', {type: 'search', name, placeholder}));

/** What a row is about, and what the person said or did. */
function gistOf(row) {
  const subject = [row.concept, row.question ?? row.stage?.replaceAll('_', ' '), row.method, row.scenario, row.world && `world ${row.world}`, row.task && `task ${row.task}`,
    'round' in row && `round ${row.round}`].filter(Boolean).join(' · ');
  if ('bought' in row) return [subject, row.bought === null ? 'Bought nothing' : `Bought ${row.bought}`];
  return [subject, [...new Set([plain(row.answer), plain(row.text ?? row.top_titles)])].filter(Boolean).join(': ') || 'No answer'];
}

function personCard(run, id, rows, columns = {}) {
  const more = rows.length - answersPerCard;
  const profile = Object.entries(columns).map(([name, value]) => `${name}: ${plain(value)}`).join(' · ');
  return h('li.card.person', {'data-key': id},
    h('h2', {}, h('a', {href: link('runs', run.id, 'people', id), dir: 'auto'}, id)),
    profile && h('p.quiet', {dir: 'auto'}, shortened(profile, 140)),
    h('dl', {}, rows.slice(0, answersPerCard).map(gistOf).map(([subject, said]) =>
      h('div', {}, h('dt', {}, subject), h('dd', {dir: 'auto'}, shortened(said, 140))))),
    more > 0 && h('p.quiet', {}, `and ${more} more`));
}

export function peopleList(signal, run) {
  const {person, file, hasColumns} = studyOf(run);
  return pager(signal, run, {
    kind: 'rows', limit: 120, defaults: {file, people: ''},
    fields: [textField('Find people', 'search', 'An id, or words in an answer'),
      hasColumns && textField('Filter by columns', 'people', 'town = York, age < 30')],
    draw: (entries, page) => {
      const people = new Map();
      for (const {row} of entries.filter(entry => entry.row[person] != null)) {
        const id = String(row[person]);
        people.set(id, [...people.get(id) ?? [], row]);
      }
      return h('ul.people', {}, [...people].map(([id, rows]) => personCard(run, id, rows, page.people[id])));
    },
  });
}

export function rowList(signal, run) {
  const files = h('select', {name: 'file'});
  return pager(signal, run, {
    kind: 'rows', limit: 50,
    fields: [h('label', {}, 'Table', files), textField('Find rows', 'search', 'Words in any column')],
    onPage: (page, filters) => {
      if (files.length > 0) return;
      render(files, ['', ...page.files].map(name => h('option', {value: name}, titleOfFile(name))));
      files.value = filters.file ?? '';
    },
    draw: entries => h('div.card.flush', {}, rowTable(entries, {linkTo: unit => link('runs', run.id, 'units', unit)})),
  });
}

function unitTable(run, units) {
  const hasErrors = units.some(unit => unit.error);
  return table('Conversations', ['Conversation', 'State', ...(hasErrors ? ['Problem'] : [])], units.map(unit => ({
    key: unit.id,
    cells: [h('a', {href: link('runs', run.id, 'units', unit.id)}, unit.id),
      h('span.badge', {'data-state': unit.state}, titled(unit.state)), ...(hasErrors ? [h('div.prose', {}, unit.error)] : [])],
  })));
}

export function unitList(signal, run) {
  const states = h('select', {name: 'state'}, ['', 'done', 'failed'].map(state => h('option', {value: state}, titled(state || 'all'))));
  return pager(signal, run, {
    kind: 'units', limit: 50,
    fields: [h('label', {}, 'State', states), textField('Find conversations', 'prefix', 'The start of a name')],
    draw: units => h('div.card.flush', {}, unitTable(run, units)),
  });
}
