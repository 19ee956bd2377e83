// A conversation with a respondent or a character, whose replies are streamed.

import {pathOf, post, stream} from './api.js';
import {askForNumbers} from './dialog.js';
import {h, problem, render} from './dom.js';
import {usd} from './format.js';
import {bubble} from './transcript.js';

/** `person` is "" for a run's one character. */
export function interview(run, person) {
  const log = h('div.log', {role: 'log', tabindex: 0, 'aria-label': 'The interview so far'});
  const footer = h('div');
  const question = h('textarea', {rows: 2, dir: 'auto', 'aria-label': 'Your question', placeholder: 'Ask a question'});
  let chat = null;
  let isWaiting = false;

  function draw(error) {
    const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
    render(log, chat?.messages.map(({role, content}) =>
      (role === 'user' ? bubble('you', 'You', content) : bubble('reply', chat.name, content || '…'))));
    log.setAttribute('aria-busy', isWaiting);
    if (wasAtEnd) log.scrollTop = log.scrollHeight;
    const limit = chat?.budget_usd == null ? '' : ` of ${usd(chat.budget_usd)}`;
    render(footer, error && problem(error), h('p.quiet', {},
      chat && `Interviews have spent ${usd(chat.spent_usd + chat.unconfirmed_usd)}${limit}. `,
      (chat || error) && h('button.link', {onclick: askForBudget}, 'Set their budget'), ' ',
      chat?.messages.length > 0 && !isWaiting && h('button.link', {'data-key': 'new', onclick: () => start({new: true})}, 'Start afresh')));
  }

  async function open(options) {
    chat = await post('conversations', {run: run.id, as: person || null, ...options});
    if (form.hidden) {
      form.hidden = false;
      starter.hidden = true;
    }
    draw();
  }

  const start = options => open(options).then(() => question.focus(), draw);

  const askForBudget = () => askForNumbers({
    title: 'Budget for interviews',
    explanation: 'The most that all interviews of this run may spend. Until you set one, they use what is left of the run’s budget.',
    fields: [{name: 'budget_usd', label: 'Budget in US dollars', value: chat?.budget_usd ?? 1, step: 'any'}],
    action: 'Save',
  }, limits => open({...limits, new: chat?.messages.length === 0}));

  async function ask(text) {
    const {messages} = chat;
    const reply = {role: 'assistant', content: ''};
    messages.push({role: 'user', content: text}, reply);
    draw();
    try {
      const request = {method: 'POST', body: JSON.stringify({text})};
      const result = await stream(pathOf(['conversations', chat.id, 'messages']), request, piece => {
        reply.content += piece.text;
        draw();
      });
      reply.content = result.text;
      Object.assign(chat, result);
    } catch (error) {
      messages.splice(-2);
      throw error;
    }
  }

  async function submit(event) {
    event.preventDefault();
    const text = question.value.trim();
    if (!text || isWaiting) return;
    question.value = '';
    isWaiting = true;
    const failure = await ask(text).catch(async error => {
      // The daemon keeps only so many conversations open.
      if (error.status !== 404) throw error;
      await open({new: chat.messages.length === 0});
      await ask(text);
    }).catch(error => error);
    isWaiting = false;
    if (failure) question.value ||= text;
    draw(failure);
  }

  question.onkeydown = event => {
    if (event.key === 'Enter' && !event.shiftKey && !event.isComposing) submit(event);
  };
  const form = h('form.ask', {hidden: true, onsubmit: submit}, question, h('button.primary', {}, 'Ask'));
  const starter = h('button.primary', {onclick: () => start()}, 'Start the interview');
  return h('section.card.interview', {}, h('h3', {}, 'Interview'),
    h('p.quiet', {}, 'The model answers in character. Each question is a new call, and the results do not change.'),
    log, starter, form, footer);
}
