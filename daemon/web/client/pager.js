// A list that is read by cursor, a page at a time, with its filters.

import {currentAddress, remember} from './address.js';
import {get, pathOf, sleep} from './api.js';
import {h, problem, render} from './dom.js';
import {progressMark, untilProgress} from './feed.js';

/** A request scans a bounded number of rows, so a rare word takes several. After these the reader decides. */
const requestsPerPageMax = 20;
const typingDelayMs = 200;
const refreshIntervalMs = 2000;
/** So that a search which is left open does not keep the daemon busy. */
const refreshTimeShareMax = 0.02;

/** Up to `limit` of a run's `kind`, "rows" or "units", from `cursor` on. */
export async function readPage(signal, run, kind, {cursor = '', limit, ...filters}) {
  const page = {items: [], people: {}, next: cursor};
  for (let requests = 0; requests < requestsPerPageMax; ++requests) {
    const parameters = {...filters, cursor: page.next, limit: limit - page.items.length};
    const reply = await get(pathOf(['runs', run.id, kind], parameters), signal);
    page.items.push(...reply[kind]);
    Object.assign(page.people, reply.people);
    Object.assign(page, {next: reply.next_cursor, files: reply.files});
    if (!page.next || page.items.length >= limit) break;
  }
  return page;
}

function emptyNote(page, isFiltered) {
  if (page.next) return 'Nothing matches in this part of the run. Next looks further.';
  return isFiltered ? 'Nothing matches.' : 'There is nothing here so far.';
}

/**
 * `fields` are labelled inputs, whose names are the request's parameters; `defaults` adds to those.
 * `draw` makes the elements of a page that has items, and `onPage` sees every page.
 */
export function pager(signal, run, {kind, limit, fields, defaults = {}, draw, onPage = () => {}}) {
  const list = h('div');
  const form = h('form.filters', {role: 'search', onsubmit: event => event.preventDefault()}, fields);
  let filters = currentAddress().parameters;
  /** Of each page up to the one that is shown. */
  let cursors = history.state?.cursors ?? [''];
  let loading = null;

  async function turnTo(label, nextCursors) {
    await show(nextCursors);
    // The buttons above the list, so that the reader is at the start of the new page.
    list.querySelector(`[data-key=${label}]`)?.focus();
  }

  const turnButton = (label, isPossible, nextCursors) => h('button', {
    'data-key': label, 'aria-disabled': !isPossible && 'true', onclick: () => isPossible && turnTo(label, nextCursors),
  }, label);

  const pageButtons = (page, place) => (page.next || cursors.length > 1) && h(`div.pages.${place}`, {},
    turnButton('Previous', cursors.length > 1, cursors.slice(0, -1)), h('span.quiet', {}, `Page ${cursors.length}`),
    turnButton('Next', page.next, [...cursors, page.next]));

  const contentOf = page => [pageButtons(page, 'above'), page.items.length > 0
    ? [draw(page.items, page), pageButtons(page, 'below')]
    : h('p.empty.card', {role: 'status'}, emptyNote(page, filters.search || filters.people || filters.prefix || filters.state))];

  /** Reads the last page again as the run adds to it. */
  async function follow(mark, current, readingMs) {
    await untilProgress(run.id, mark, current);
    await sleep(Math.max(refreshIntervalMs, readingMs / refreshTimeShareMax));
    if (!current.aborted) show(cursors);
  }

  async function show(nextCursors) {
    loading?.abort();
    if (signal.aborted) return;
    loading = new AbortController();
    const current = loading.signal;
    const mark = progressMark(run.id);
    const start = performance.now();
    cursors = nextCursors;
    remember(filters, {cursors});
    try {
      const page = await readPage(current, run, kind, {...defaults, ...filters, limit, cursor: cursors.at(-1)});
      onPage(page, filters);
      render(list, contentOf(page));
      if (!page.next) follow(mark, current, performance.now() - start);
    } catch (error) {
      if (!current.aborted) render(list, problem(error));
    }
  }

  let typing = null;
  form.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => {
      filters = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()]));
      show(['']);
    }, typingDelayMs);
  };
  for (const input of form.elements) input.value = filters[input.name] ?? '';
  signal.addEventListener('abort', () => loading.abort());
  show(cursors);
  return h('section.pager', {}, form, list);
}
