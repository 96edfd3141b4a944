// Checks, without building, that every edit of the table applies, that every test it names exists,
// and that every promise of SECURITY.md has a guard in it.
import fs from 'node:fs';
import { editedSources, escaped } from './row.mjs';
import { guards } from './table.mjs';

// A name that is made in a loop fits whatever its fixed parts do.
function exists({ file, name, isUnit }) {
  const text = fs.readFileSync(file, 'utf8');
  if (isUnit) return new RegExp(`TEST\\(${name}\\b`).test(text);
  return [...text.matchAll(/[tT]est\(\s*(['"`])(.*?)\1,/g)].some(([, , written]) => {
    const parts = written.replaceAll("\\'", "'").split(/\$\{.*?\}/);
    return new RegExp(`^${parts.map(escaped).join('.+')}$`).test(name);
  });
}

function faultsOf(guard) {
  try {
    editedSources(guard);
    if (!exists(guard.test)) throw new Error(`${guard.test.file} has no "${guard.test.name}"`);
    return [];
  } catch (error) {
    return [`${guard.name}: ${error.message}`];
  }
}

function unguardedPromises() {
  const [, rows] = fs.readFileSync('SECURITY.md', 'utf8').match(/^\| Promise .*\n.*\n([^]*?)\n\n/m);
  const isGuarded = ([, quoted]) => guards.some(({ test }) => test.name.includes(quoted));
  return rows
    .split('\n')
    .map((row) => row.split('|'))
    .filter(([, , tests]) => ![...tests.matchAll(/"(.*?)"/g)].some(isGuarded))
    .map(([, promise]) => `no guard is held by a test of the promise "${promise.trim()}"`);
}

const faults = [...guards.flatMap(faultsOf), ...unguardedPromises()];
if (faults.length > 0) {
  console.error(`${faults.join('\n')}\nMend these rows in tests/guards/table/.`);
  process.exitCode = 1;
}
