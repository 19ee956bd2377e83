// The buttons that pause a run, resume it and change its limits.

import {pathOf, post} from './api.js';
import {askForNumbers, showError} from './dialog.js';
import {h} from './dom.js';
import {usd} from './format.js';
import {nameOf} from './studies.js';

const order = (run, verb, body) => post(pathOf(['runs', run.id, verb]), body);

function askForLimits(run) {
  const projection = run.projected_usd > 0 ? `, and will cost about ${usd(run.projected_usd + run.pilot_usd)} in all` : '';
  askForNumbers({
    title: `Budget of ${nameOf(run)}`,
    explanation: `The budget covers the whole run, which has spent ${usd(run.spent_usd + run.unconfirmed_usd + run.pilot_usd)}${projection}.`,
    fields: [
      run.budget_usd !== null && {name: 'budget_usd', label: 'Budget in US dollars', value: run.budget_usd, step: 'any'},
      run.max_calls !== null && {name: 'max_calls', label: 'Most calls', value: run.max_calls, step: 1},
    ].filter(Boolean),
    action: run.state === 'paused' ? 'Save and resume' : 'Save',
  }, limits => order(run, 'resume', limits));
}

/** The label, verb and body of the main thing to do with the run. */
function mainAction(run) {
  if (run.state === 'running') return ['Pause', 'pause'];
  if (run.state === 'paused') return ['Resume', 'resume'];
  return run.state === 'done' && run.units.failed > 0 ? ['Retry failed', 'resume', {retry_failed: true}] : [];
}

export function controls(run) {
  const [label, verb, body] = mainAction(run);
  const hasLimits = ['running', 'paused'].includes(run.state) && (run.budget_usd ?? run.max_calls) !== null;
  const isAtLimit = hasLimits && run.reason === 'budget';
  const button = (key, text, isPrimary, onclick) =>
    h(isPrimary ? 'button.primary' : 'button', {'data-key': key, 'aria-label': `${text}: ${nameOf(run)}`, onclick}, text);
  return h('div.actions', {},
    label && button('main', label, run.state === 'paused' && !isAtLimit,
      () => order(run, verb, body).catch(error => showError(`Could not ${verb} ${nameOf(run)}`, error))),
    hasLimits && button('limits', 'Raise budget', isAtLimit, () => askForLimits(run)));
}
