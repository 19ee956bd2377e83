// The pages of one person and of one unit.

import {link} from './address.js';
import {get, pathOf} from './api.js';
import {h, problem} from './dom.js';
import {interview} from './interview.js';
import {readPage} from './pager.js';
import {rowTable} from './row_table.js';
import {studyOf} from './studies.js';
import {transcript} from './transcript.js';

const rowsPerRequest = 500;

const readUnit = (signal, run, id) => get(pathOf(['runs', run.id, 'units', id]), signal);

/** An element that gets its children when the promise gives them. */
function eventually(promise) {
  const element = h('div', {}, h('p.quiet', {}, 'Loading…'));
  promise.catch(problem).then(content => element.replaceChildren(h('div.stack', {}, content)));
  return element;
}

const titledCard = (title, ...content) => h('section.card', {}, h('h3', {}, title), content);

/** A unit's transcript, which is read when it is first unfolded. */
function foldedUnit(signal, run, id, open) {
  const fold = h('details.unit', {open, ontoggle: () => {
    if (fold.children.length === 1) fold.append(eventually(readUnit(signal, run, id).then(transcript)));
  }}, h('summary', {}, id));
  return fold;
}

/** The person's rows and units. Where units are not named after people, the whole run has to be searched. */
async function findPerson(signal, run, id) {
  const {person, file} = studyOf(run);
  const units = (await readPage(signal, run, 'units', {prefix: `${id}/`, limit: rowsPerRequest})).items.map(unit => unit.id);
  const filter = units.length > 0 ? {prefix: `${id}/`} : {search: id};
  const entries = [];
  let cursor = '';
  do {
    const page = await readPage(signal, run, 'rows', {...filter, file, cursor, limit: rowsPerRequest});
    entries.push(...page.items.filter(({row}) => String(row[person]) === id));
    cursor = page.next;
  } while (cursor && entries.length < rowsPerRequest);
  return {entries, units: [...new Set([...units, ...entries.map(entry => entry.unit)])]};
}

export function personPage(signal, run, id) {
  const study = studyOf(run);
  const record = findPerson(signal, run, id).then(({entries, units}) => (units.length === 0
    ? h('p.empty.card', {}, 'This run has no answers from anybody of that name so far.')
    : [entries.length > 0 && titledCard('Answers', rowTable(entries, {without: study.person})),
      titledCard('Exact conversations', units.map((unit, i) => foldedUnit(signal, run, unit, i === 0)))]));
  const canTalk = study.interview === 'person';
  return h('section', {}, h('h2.subject', {tabindex: -1, dir: 'auto'}, id),
    h(canTalk ? 'div.with-interview' : 'div', {}, canTalk && interview(run, id), eventually(record)));
}

export function unitPage(signal, run, id) {
  const {person} = studyOf(run);
  const content = readUnit(signal, run, id).then(unit => {
    const people = [...new Set(unit.rows.map(row => row[person]))].filter(name => name != null);
    return [
      people.length === 1 && h('p', {}, h('a', {href: link('runs', run.id, 'people', people[0])}, `Everything about ${people[0]}`)),
      titledCard('Exact conversation', transcript(unit)),
      unit.rows.length > 0 && titledCard('What was recorded', rowTable(unit.rows.map(row => ({unit: id, row}))))];
  });
  return h('section', {}, h('h2.subject', {tabindex: -1, dir: 'auto'}, id), eventually(content));
}
