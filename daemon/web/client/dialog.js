// Modal dialogs. Closing one returns the focus to where it was.

import {h, problem, render} from './dom.js';

function open(title, onsubmit, ...content) {
  const dialog = h('dialog', {'aria-label': title, onclose: () => dialog.remove()},
    h('form', {onsubmit}, h('h2', {}, title), content));
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function showError(title, error) {
  const dialog = open(title, null, problem(error),
    h('div.actions', {}, h('button', {type: 'button', onclick: () => dialog.close()}, 'Close')));
}

/**
 * Asks for numbers, each field being `{name, label, value, step}`, and passes them to `submit` by name.
 * The dialog stays open with the error if that throws.
 */
export function askForNumbers({title, explanation, fields, action}, submit) {
  const outcome = h('div');
  const inputs = fields.map(({name, value, step}) => h('input', {name, value, step, type: 'number', min: 0, required: true}));
  const onsubmit = event => {
    event.preventDefault();
    submit(Object.fromEntries(inputs.map(input => [input.name, input.valueAsNumber])))
      .then(() => dialog.close(), error => render(outcome, problem(error)));
  };
  const dialog = open(title, onsubmit, h('p.quiet', {}, explanation),
    fields.map(({label}, i) => h('label', {}, label, inputs[i])), outcome,
    h('div.actions', {},
      h('button', {type: 'button', onclick: () => dialog.close()}, 'Cancel'), h('button.primary', {}, action)));
  inputs[0].select();
}
