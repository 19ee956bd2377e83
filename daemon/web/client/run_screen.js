// One run: its status, and under it the tab that the address names.

import {link} from './address.js';
import {pathOf} from './api.js';
import {h, render} from './dom.js';
import {onRuns, runNamed} from './feed.js';
import {interview} from './interview.js';
import {peopleList, rowList, unitList} from './lists.js';
import {liveReport} from './live_report.js';
import {personPage, unitPage} from './person.js';
import {controls} from './run_controls.js';
import {badge, notices, origin, progress, spending} from './run_status.js';
import {nameOf, studyOf} from './studies.js';

function tabsOf(signal, run, item) {
  const study = studyOf(run);
  return [
    {name: '', label: 'Results', content: () => liveReport(signal, run)},
    study.person && {name: 'people', label: 'People', content: () => (item ? personPage : peopleList)(signal, run, item)},
    {name: 'rows', label: 'Tables', content: () => rowList(signal, run)},
    {name: 'units', label: 'Conversations', content: () => (item ? unitPage : unitList)(signal, run, item)},
    study.interview === 'character' && {name: 'interview', label: 'Interview', content: () => interview(run, '')},
  ].filter(Boolean);
}

const status = run => [
  h('div.run-name', {}, h('div', {},
    h('div.title', {}, h('h1', {tabindex: -1}, nameOf(run)), badge(run)), h('p.quiet', {}, origin(run)))),
  progress(run), spending(run), controls(run), notices(run)];

/** `item` is the id of a person or a unit within the tab. */
export function runScreen(signal, run, tabName, item) {
  const header = h('header.card.run');
  onRuns(signal, () => {
    const latest = runNamed(run.id);
    render(header, latest ? status(latest) : h('h1', {}, `${nameOf(run)} has been removed`));
  });
  const tabs = tabsOf(signal, run, item);
  const current = tabs.find(tab => tab.name === tabName) ?? tabs[0];
  return h('div', {}, h('a.back', {href: link()}, 'All runs'), header,
    h('nav.tabs', {'aria-label': 'Parts of the run'},
      tabs.map(tab => h('a', {href: link('runs', run.id, tab.name), 'aria-current': tab === current && 'page'}, tab.label)),
      h('a.download', {href: `v1/${pathOf(['runs', run.id, 'page'])}`, download: `report-${run.id}.html`}, 'Download report')),
    current.content());
}
