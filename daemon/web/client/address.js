// Each screen's address, which is the part of the URL after "#".

import {pathOf} from './api.js';

export const link = (...segments) => `#/${pathOf(segments)}`;

export function currentAddress() {
  const [path, query] = location.hash.slice(2).split('?');
  return {segments: path.split('/').map(decodeURIComponent), parameters: Object.fromEntries(new URLSearchParams(query))};
}

/** Notes a list's filters and page in the history, so that Back returns to them. */
export function remember(parameters, state) {
  history.replaceState(state, '', `#/${pathOf(currentAddress().segments, parameters)}`);
}
