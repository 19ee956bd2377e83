// Two runs side by side: their status, the settings in which they differ, and their reports.

import {link} from './address.js';
import {h, render, table} from './dom.js';
import {onRuns, runNamed} from './feed.js';
import {flattened, plain, shortened} from './format.js';
import {liveReport} from './live_report.js';
import {badge, notices, origin, progress, spending} from './run_status.js';
import {nameOf} from './studies.js';

/** A list of tables, such as the questions, becomes a table, so that each of its settings is compared alone. */
const numberLists = (_, value) => (Array.isArray(value) && value[0]?.constructor === Object
  ? Object.fromEntries(value.map((each, i) => [each.id ?? each.name ?? i + 1, each])) : value);

const settingsOf = summary =>
  flattened({...JSON.parse(JSON.stringify(summary.experiment), numberLists), checksum: summary.sha256});

function differences(runs, summaries) {
  if (runs[0].study !== runs[1].study) return h('p.quiet', {}, 'These runs are of different studies.');
  const sides = summaries.map(settingsOf);
  const names = [...new Set(sides.flatMap(Object.keys))]
    .filter(name => JSON.stringify(sides[0][name]) !== JSON.stringify(sides[1][name]));
  if (names.length === 0) return h('p.quiet', {}, 'Their settings and data are the same.');
  const cell = (name, value) => {
    const text = typeof value === 'number' ? String(value) : plain(value);
    return h('div.setting', {}, (name.startsWith('checksum.') ? shortened(text, 12) : text) || h('span.quiet', {}, 'not set'));
  };
  return table('Settings that differ', ['Setting', ...runs.map(nameOf)],
    names.map(name => ({key: name, cells: [name, ...sides.map(side => cell(name, side[name]))]})));
}

const statusCard = run => h('section.card.side', {'data-key': run.id},
  h('div.run-name', {}, h('div', {},
    h('h2', {}, h('a', {href: link('runs', run.id)}, nameOf(run)), badge(run)), h('p.quiet', {}, origin(run)))),
  progress(run), spending(run), notices(run));

export function compareScreen(signal, runs) {
  const statuses = h('div.pair');
  const settings = h('div', {}, h('p.quiet', {}, 'Loading…'));
  const summaries = [null, null];
  onRuns(signal, () => render(statuses, runs.map(run => statusCard(runNamed(run.id) ?? run))));
  const reports = runs.map((run, i) => h('div', {}, h('h2.subtitle', {}, `Results of ${nameOf(run)}`),
    liveReport(signal, run, summary => {
      summaries[i] = summary;
      if (summaries.every(Boolean)) render(settings, differences(runs, summaries));
    })));
  return h('div', {}, h('a.back', {href: link()}, 'All runs'),
    h('header.heading', {}, h('h1', {tabindex: -1}, 'Two runs side by side')),
    h('div.stack', {}, statuses, h('section.card', {}, h('h2', {}, 'What differs'), settings), h('div.pair', {}, reports)));
}
