// What a new user is told after a first guess at the command line.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { bellglass } from './support.mjs';

const guesses = [
  ['--version', 0, /^bellglass \d+\.\d+\.\d+\n$/],
  ['-V', 0, /^bellglass \d/],
  ['version', 0, /^bellglass \d/],
  ['--help run', 0, /^Usage: bellglass run /],
  ['help policy check', 0, /^Usage: bellglass policy check /],
  ['', 64, /^Usage: bellglass COMMAND/m],
  ['show', 64, /^bellglass: show needs its TRACE argument\n {2}Usage: /],
  ['compare one', 64, /^bellglass: compare needs its AFTER argument/],
  ['policy', 64, /^ +bellglass policy pin /m],
  ['list --jsno', 64, /Did you mean --json\?/],
];

for (const [line, wanted, message] of guesses) {
  test(`"bellglass ${line}" is answered with what it needs`, () => {
    const { status, stdout, stderr } = spawnSync(bellglass, line.split(' ').filter(Boolean));
    assert.equal(status, wanted);
    assert.match(String(wanted ? stderr : stdout), message);
    assert.equal(String(wanted ? stdout : stderr), '');
  });
}
