// All runs, newest first.

import {link} from './address.js';
import {h, render} from './dom.js';
import {onRuns, runNamed} from './feed.js';
import {counted, usd} from './format.js';
import {controls} from './run_controls.js';
import {badge, notices, origin, progress, spending} from './run_status.js';
import {nameOf} from './studies.js';

const runsPerPage = 50;

function totals(runs) {
  const inState = state => runs.filter(run => run.state === state).length;
  const spent = runs.reduce((sum, run) => sum + run.spent_usd, 0);
  return [counted(runs.length, 'run'), ...['running', 'paused'].filter(inState).map(state => `${inState(state)} ${state}`),
    `${usd(spent)} spent`].join(' · ');
}

const noRuns = () => h('div.empty.card', {}, h('h2', {}, 'There are no runs yet'),
  h('p', {}, 'Start one in a terminal, and it appears here.'),
  h('pre', {}, 'understudy init panel\nunderstudy run panel'));

export function runsScreen(signal) {
  const screen = h('div');
  const ticked = new Set();
  let runs = [];
  let shownMax = runsPerPage;

  const item = run => h('li.card.run', {'data-key': run.id},
    h('div.run-name', {},
      h('input', {type: 'checkbox', 'aria-label': `Compare ${nameOf(run)}`, checked: ticked.has(run.id), onchange: () => {
        if (!ticked.delete(run.id)) ticked.add(run.id);
        draw();
      }}),
      h('div', {}, h('h2', {}, h('a', {href: link('runs', run.id)}, nameOf(run)), badge(run)), h('p.quiet', {}, origin(run)))),
    progress(run), spending(run), controls(run), notices(run));

  function draw() {
    const pair = [...ticked].filter(runNamed);
    render(screen,
      h('header.heading', {},
        h('div', {}, h('h1', {tabindex: -1}, 'Runs'), runs.length > 0 && h('p.quiet', {}, totals(runs))),
        runs.length > 1 && (pair.length === 2
          ? h('a.button.primary', {href: link('compare', ...pair)}, 'Compare these two')
          : h('p.quiet', {}, 'Tick two runs to compare them.'))),
      runs.length === 0 ? noRuns() : h('ul.stack', {}, runs.slice(0, shownMax).map(item)),
      runs.length > shownMax && h('button.more', {onclick: () => {
        shownMax += runsPerPage;
        draw();
      }}, 'Show older runs'));
  }

  onRuns(signal, all => {
    runs = [...all].sort((a, b) => b.created.localeCompare(a.created) || a.id.localeCompare(b.id));
    draw();
  });
  return screen;
}
