// The status of every run, from one stream that is open only while the tab is visible.

import {sleep, stream, untilVisible} from './api.js';

const retryDelayMsMax = 10000;
const changes = new EventTarget();
let runs = null;

export const runNamed = id => runs.find(run => run.id === id);

/** Calls `listener` with all runs now, and on each change until `signal` aborts. */
export function onRuns(signal, listener) {
  changes.addEventListener('change', () => listener(runs), {signal});
  if (runs) listener(runs);
}

/** What changes when a run may have new results. */
export function progressMark(id) {
  const run = runNamed(id);
  return JSON.stringify([run?.state, run?.units, run?.spent_usd]);
}

/** Waits until the run has moved on from `mark`, or for ever if `signal` aborts first. */
export async function untilProgress(id, mark, signal) {
  while (progressMark(id) === mark) {
    await new Promise(resolve => changes.addEventListener('change', resolve, {once: true, signal}));
  }
}

/** Never returns. `onConnection` learns whether the daemon answers. */
export async function followRuns(onConnection) {
  let connection = null;
  document.addEventListener('visibilitychange', () => document.hidden && connection?.abort());
  for (let delayMs = 500; ; delayMs = Math.min(2 * delayMs, retryDelayMsMax)) {
    await untilVisible();
    connection = new AbortController();
    await stream('events', {signal: connection.signal}, line => {
      delayMs = 500;
      runs = line.runs;
      onConnection(true);
      changes.dispatchEvent(new Event('change'));
    }).catch(() => {});
    if (!connection.signal.aborted) {
      onConnection(false);
      await sleep(delayMs);
    }
  }
}
