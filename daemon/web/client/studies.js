// What the view knows of each study. Any other study has its results, tables and conversations, but no people.

import {titled} from './format.js';

/**
 * `person` is the column that names a person in the rows of `file`, which is the results by default.
 * `hasColumns` says that the run keeps each person's columns.
 * `interview` says whether each person can be interviewed, or the run's one character.
 */
const studies = new Map([
  ['panel', {person: 'user', hasColumns: true, interview: 'person'}],
  ['conjoint', {person: 'user', hasColumns: true, interview: 'person'}],
  ['focus_group', {person: 'user', hasColumns: true, interview: 'person'}],
  ['persona', {person: 'speaker', interview: 'person'}],
  ['market', {person: 'user', hasColumns: true, file: 'decisions.jsonl', interview: 'person'}],
  ['reviews', {person: 'user'}],
  ['recommend', {person: 'user'}],
  ['character', {interview: 'character'}],
  ['evolve', {title: 'Evolution'}],
]);

export const studyOf = run => ({title: titled(run.study), file: '', ...studies.get(run.study)});

export const nameOf = run => `${studyOf(run).title} ${run.id}`;
