// A run's state, progress and spending, and what to do about a pause.

import {h} from './dom.js';
import {count, counted, moment, titled, usd} from './format.js';

const pauses = {
  user: ['Paused by you.', ''],
  budget: ['Paused at its limit.', ''],
  credit: ['Paused: the provider has no credit left.', 'Add credit or wait for its quota, then resume.'],
  credentials: ['Paused: it needs a key that works.', 'Set the key in a terminal, run “understudy view” there, then resume.'],
  provider: ['Paused: the provider is failing.', 'Check the provider and its settings, then resume.'],
  replies: ['Paused: most of its first replies were unusable.', 'Read them under Conversations, or resume all the same.'],
  disk: ['Paused: the disk has failed or is full.', 'Make room, restart Understudy, then resume.'],
  upgrade: ['Paused by an upgrade.', ''],
};

export const origin = run => `${run.model || 'No model'} · ${moment(run.created)}`;

export const badge = run => h('span.badge', {'data-state': run.state}, titled(run.state));

const bar = (label, value, max) => h('progress', {value, max, 'aria-label': label});

export function progress(run) {
  const {done, failed, total} = run.units;
  const ended = done + failed;
  const details = [failed > 0 && `${count(failed)} failed`, `${counted(run.calls.sent, 'call')} sent`,
    run.calls.reused > 0 && `${count(run.calls.reused)} reused`,
    run.calls.asked_again > 0 && `${count(run.calls.asked_again)} after an unusable reply`,
    run.calls.in_batches > 0 && `${count(run.calls.in_batches)} in batches`];
  return h('div.gauge.units', {'data-state': run.state},
    h('p', {}, total > 0
      ? [h('b', {}, `${Math.floor(100 * ended / total)}%`), ` ${count(ended)} of ${counted(total, 'unit')}`]
      : [h('b', {}, count(ended)), ended === 1 ? ' unit so far' : ' units so far']),
    // Without a value the bar only shows activity, as it must where the answers decide the total.
    bar('Progress', total > 0 || run.state !== 'running' ? ended * Math.sign(total) : null, total || 1),
    h('p.quiet', {}, details.filter(Boolean).join(' · ')));
}

export function spending(run) {
  const hasMoreToBuy = run.state === 'running' || run.state === 'paused';
  const details = [hasMoreToBuy && run.projected_usd > 0 && `About ${usd(run.projected_usd)} in all`,
    run.unconfirmed_usd > 0 && `${usd(run.unconfirmed_usd)} more is unconfirmed`,
    run.pilot_usd > 0 && `Its pilot spent ${usd(run.pilot_usd)} more`,
    run.max_calls !== null && `At most ${counted(run.max_calls, 'call')}`];
  return h('div.gauge.money', {},
    h('p', {}, h('b', {}, usd(run.spent_usd)), run.budget_usd === null ? ' spent' : ` of ${usd(run.budget_usd)}`),
    bar('Budget spent', run.budget_usd ? run.spent_usd + run.unconfirmed_usd + run.pilot_usd : 0, run.budget_usd || 1),
    h('p.quiet', {}, details.filter(Boolean).join(' · ')));
}

export function notices(run) {
  const [cause, remedy] = pauses[run.reason] ?? [];
  const hasCause = run.message || (run.reason && run.reason !== 'user');
  return [
    hasCause && h('p.notice', {'data-key': 'cause', 'data-state': run.state},
      cause && h('b', {}, cause), ` ${run.message ?? ''} ${remedy ?? ''}`),
    run.warning && h('p.notice', {'data-key': 'warning'}, run.warning),
  ];
}
