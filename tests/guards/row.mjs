// The words that the tables of guards are written in.
//
// A guard that is switched off must reach nothing. Before adding a row, read its test: it may aim
// only at files, listeners and processes that it made. `asRoot` is for what only root's launch
// does, and never for a namespace, a mount or the filter.
import fs from 'node:fs';

export const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

// Edits of one C file. The text must occur once in it, however its lines are broken.
export function source(file) {
  const swap = (text, replacement) => ({ file, text, replacement });
  return {
    swap,
    omit: (text) => swap(text, ''),
    never: (condition) => swap(condition, 'false'),
    always: (condition) => swap(condition, 'true'),
  };
}

// One row for each of `guards`, which are { NAME: an edit, or several that go together }.
// `suite` is e2e/NAME or unit/NAME.
export function heldBy(suite, name, guards, { asRoot = false } = {}) {
  const isUnit = suite.startsWith('unit/');
  const file = `tests/${suite}${isUnit ? '.c' : '.test.mjs'}`;
  const test = { suite, name, file, isUnit, asRoot };
  return Object.entries(guards).map(([name, edits]) => ({ name, edits: [edits].flat(), test }));
}

// Maps each file to its text with the guard switched off.
export function editedSources({ edits }) {
  const sources = new Map();
  for (const { file, text, replacement } of edits) {
    const whole = sources.get(file) ?? fs.readFileSync(file, 'utf8');
    const parts = whole.split(new RegExp(escaped(text).replace(/\s+/g, '\\s+')));
    if (parts.length !== 2) throw new Error(`${file} has "${text}" ${parts.length - 1} times`);
    sources.set(file, parts.join(replacement));
  }
  return sources;
}
