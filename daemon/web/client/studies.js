// What the view knows of each study. Any other study has its results, tables and conversations, but no people.

import {titled} from './format.js';

/**
 * `person` is the column that names a person in the rows of `file`, which is the results by default.
 * `interview` says whether each person can be interviewed, or the run's one character.
 */
const studies = new Map([
  ['panel', {person: 'user', interview: 'person'}],
  ['conjoint', {person: 'user', interview: 'person'}],
  ['focus_group', {person: 'user', interview: 'person'}],
  ['persona', {person: 'speaker', interview: 'person'}],
  ['market', {person: 'user', file: 'decisions.jsonl', interview: 'person'}],
  ['reviews', {person: 'user'}],
  ['recommend', {person: 'user'}],
  ['character', {interview: 'character'}],
  ['evolve', {title: 'Evolution'}],
]);

export const studyOf = run => ({title: titled(run.study), file: '', ...studies.get(run.study)});

export const nameOf = run => `${studyOf(run).title} ${run.id}`;
