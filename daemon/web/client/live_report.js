// A run's report, as the daemon draws it for report.html, kept up to date in a frame that runs no script.

import {get, pathOf, sleep, untilVisible} from './api.js';
import {h, problem, render} from './dom.js';
import {progressMark, runNamed, untilProgress} from './feed.js';
import {counted} from './format.js';
import {nameOf} from './studies.js';

const lagUnitsMin = 1000;
const refreshIntervalMs = 2000;
/** While figures are on their way, the interval doubles from this. */
const intervalMsMin = 200;

/** Gives up the page's own margins, and puts first what moves while an evolution runs: its curve and lineage. */
function fitToView(page) {
  page.head.append(Object.assign(page.createElement('style'), {textContent: `
    html { overflow: hidden; }
    body { max-width: none; padding: 4px; }
    @media (max-width: 34rem) { .overview .label { min-width: 6rem; } }`}));
  page.querySelector('header').after(...page.querySelectorAll('body > section:has(> pre)'));
}

/** Adds a frame with the latest page to `parent`, hidden, and returns it once it has loaded. */
async function loadFrame(parent, run) {
  await untilVisible();
  const frame = h('iframe', {
    sandbox: 'allow-same-origin', hidden: true, title: `Report of ${nameOf(run)}`,
    src: `v1/${pathOf(['runs', run.id, 'page'], {live: true})}`,
  });
  await new Promise(resolve => {
    frame.onload = resolve;
    parent.append(frame);
  });
  if (frame.contentDocument?.contentType !== 'text/html') {
    frame.remove();
    throw new Error('The report could not be loaded.');
  }
  fitToView(frame.contentDocument);
  return frame;
}

/** The frame is as tall as its page, so that only the window scrolls. */
function reveal(frame) {
  const page = frame.contentDocument.documentElement;
  const fit = () => {
    frame.style.height = `${Math.ceil(page.getBoundingClientRect().height)}px`;
  };
  frame.hidden = false;
  fit();
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(page);
  return frame;
}

/** Changes the shown page in place, which keeps its open folds and the focus. */
function copyPage(from, to) {
  const page = to.contentDocument;
  render(page.documentElement, [...page.importNode(from.contentDocument.documentElement, true).childNodes]);
  from.remove();
  return to;
}

function freshness(run, live) {
  if (!live.summary) return 'Working out the first results…';
  if (run.state === 'running') return `Live results, from ${counted(live.units_done, 'unit')} so far.`;
  return !live.is_current && 'Bringing the results up to date…';
}

/** `onSummary` gets each new summary.json. */
export function liveReport(signal, run, onSummary = () => {}) {
  const note = h('div');
  const report = h('section.card.report', {}, note);
  let frame = null;
  let shownVersion = null;
  let waits = 0;
  let isCatchingUp = false;

  /** A large run's live results lag, to spare the daemon. Asking for its summary works them out at full speed. */
  async function catchUp(event) {
    isCatchingUp = event.target.disabled = true;
    await get(pathOf(['runs', run.id, 'summary']), signal).catch(error => render(note, problem(error)));
    isCatchingUp = false;
  }

  /** Returns how long to wait before the next time, or null if the run must move first. */
  async function refresh() {
    const live = await get(pathOf(['runs', run.id, 'live']), signal);
    const latest = runNamed(run.id) ?? run;
    const version = live.summary && JSON.stringify([live.units_done, live.summary.run]);
    if (version !== shownVersion) {
      const loaded = await loadFrame(report, run);
      frame = frame ? copyPage(loaded, frame) : reveal(loaded);
      shownVersion = version;
      onSummary(live.summary);
    }
    const text = freshness(latest, live);
    const lags = latest.state === 'running' && latest.units.done > 1.1 * live.units_done + lagUnitsMin;
    const button = h('button', {onclick: catchUp, disabled: isCatchingUp}, 'Bring them up to date');
    render(note, text && h('p.quiet.freshness', {}, text, ' ', lags && button));
    if (live.summary && latest.state === 'running') return refreshIntervalMs;
    waits = live.is_current ? 0 : waits + 1;
    return live.is_current ? null : Math.min(refreshIntervalMs, intervalMsMin * 2 ** (waits - 1));
  }

  (async () => {
    while (!signal.aborted && runNamed(run.id)) {
      const mark = progressMark(run.id);
      const delayMs = await refresh().catch(error => {
        render(note, problem(error));
        return 5 * refreshIntervalMs;
      });
      await (delayMs === null ? untilProgress(run.id, mark, signal) : sleep(delayMs));
    }
  })();
  return report;
}
