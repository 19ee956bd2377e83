// Shows the screen that the address names.

import {currentAddress, link} from './address.js';
import {compareScreen} from './compare_screen.js';
import {h, render} from './dom.js';
import {followRuns, runNamed} from './feed.js';
import {runScreen} from './run_screen.js';
import {runsScreen} from './runs_screen.js';

const main = document.querySelector('main');
let leaving = null;

function screenFor(signal) {
  const [kind, ...rest] = currentAddress().segments;
  if (kind === '') return runsScreen(signal);
  const [first, second] = rest.map(runNamed);
  if (kind === 'runs' && first) return runScreen(signal, first, rest[1], rest[2]);
  if (kind === 'compare' && first && second) return compareScreen(signal, [first, second]);
  throw new URIError();
}

function show() {
  const wasOnTab = document.activeElement.matches('.tabs a');
  leaving?.abort();
  leaving = new AbortController();
  try {
    main.replaceChildren(screenFor(leaving.signal));
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
    main.replaceChildren(h('div.empty', {}, h('h1', {tabindex: -1}, 'There is no such run'),
      h('p', {}, 'It may have been removed. ', h('a', {href: link()}, 'See all runs'))));
  }
  const heading = main.querySelector('h1');
  document.title = `${heading.textContent} · Understudy`;
  const target = (wasOnTab && main.querySelector('.tabs [aria-current]')) || main.querySelector('.subject') || heading;
  target.focus({preventScroll: true});
  if (!wasOnTab) scrollTo(0, 0);
}

followRuns(isConnected => {
  document.body.classList.toggle('disconnected', !isConnected);
  render(document.getElementById('connection'), !isConnected && [
    'Not connected, so these figures are old. To open the view again, run ', h('code', {}, 'understudy view')]);
  if (isConnected && !leaving) {
    addEventListener('hashchange', show);
    show();
  }
});
