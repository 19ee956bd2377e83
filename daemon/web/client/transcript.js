// The exact messages that a unit sent to its model, and the replies.

import {h} from './dom.js';
import {counted, plain, usd} from './format.js';

const speakers = {system: 'Instructions', user: 'Sent to the model', assistant: 'Given as the model’s earlier reply'};

export const bubble = (role, speaker, text, ...notes) => h('div.message', {'data-role': role},
  h('p.speaker', {}, speaker), h('p.words', {dir: 'auto'}, text), notes.map(note => h('p.quiet', {}, note)));

const sentMessage = ({role, content, pictures = []}) => bubble(role, speakers[role] ?? role, content,
  ...pictures.map(picture => `${picture.label || 'A picture'}: ${picture.width} by ${picture.height} pixels`));

/** How many of the first messages the call before has shown already. */
function countRepeated(messages, before) {
  const shown = [...before?.request.messages ?? [], {role: 'assistant', content: before?.reply.text}];
  const first = messages.findIndex(({role, content}, i) => role !== shown[i]?.role || content !== shown[i].content);
  return first < 0 ? Math.max(0, messages.length - 1) : first;
}

function callSection(call, index, calls) {
  const messages = call.request.messages ?? [];
  const repeated = countRepeated(messages, calls[index - 1]);
  const {text, ending} = call.reply;
  const cost = call.reused ? 'reused' : usd(call.spent_usd + call.unconfirmed_usd);
  return h('section.call', {},
    h('p.quiet.step', {}, h('b', {}, `Call ${index + 1}`), ` ${call.step} · ${call.model} · ${cost}`),
    repeated > 0 && h('details', {}, h('summary', {}, `${counted(repeated, 'message')} as above`),
      messages.slice(0, repeated).map(sentMessage)),
    messages.slice(repeated).map(sentMessage),
    call.request.embed && bubble('user', 'Sent to be embedded', plain(call.request.embed)),
    text !== undefined && bubble('reply', ending === 'complete' ? 'Reply' : `Reply (${ending.replaceAll('_', ' ')})`, text),
    h('details', {}, h('summary', {}, 'The whole request'), h('pre', {}, JSON.stringify(call.request, null, 2))));
}

/** The reader unfolds more calls than these, since a generation of an evolution can have thousands. */
const callsPerPart = 25;

export function transcript(unit) {
  const calls = h('div');
  const more = h('button.more', {onclick: () => addPart()});
  function addPart() {
    const start = calls.children.length;
    calls.append(...unit.calls.slice(start, start + callsPerPart).map((call, i) => callSection(call, start + i, unit.calls)));
    more.textContent = `Show more of the ${counted(unit.calls.length, 'call')}`;
    more.hidden = calls.children.length === unit.calls.length;
  }
  addPart();
  return h('div.transcript', {},
    unit.error && h('p.notice.bad', {}, `It failed: ${unit.error}`),
    unit.calls.length === 0 && h('p.quiet', {}, 'No model was asked here.'), calls, more);
}
