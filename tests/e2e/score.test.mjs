import assert from 'node:assert/strict';
import { test } from 'node:test';
import { changeByte, copyGrader, expectExit, recordGrade, recordReads } from './support/traces.mjs';
import { World } from './support/world.mjs';

async function score(world, status, ...args) {
  const words = ['score', '--json', '--evaluation', '.', ...args];
  return JSON.parse((await expectExit(world, status, words)).stdout);
}

const states = (result) => result.checks.map((check) => `${check.oracle} ${check.state}`);

test('the grader passes its evaluation, and fails it once its rules are lenient', async (t) => {
  const world = new World(t);
  copyGrader(world);
  const strict = await recordGrade(world);
  const clean = await score(world, 0, 'latest');
  assert.deepEqual([clean.verdict, ...states(clean)], ['PASS', 'O-001 pass']);

  const [{ file, find, replace }] = JSON.parse(world.read('evaluation.json')).mutants;
  world.write(file, world.read(file).replace(find, replace));
  await recordGrade(world);
  const { stdout } = await expectExit(world, 1, ['score', 'latest', '--evaluation', '.']);
  assert.match(stdout, /fail +O-001\n +step +grade-run\n[^]*expected +equals "accepted"\n +actual +"rejected"\n/);

  const both = await score(world, 1, world.traceFolder);
  assert.deepEqual([both.verdict, both.traces, both.passed, both.failed], ['FAIL', 2, 1, 1]);
  assert.equal(both.rulesetHash, clean.rulesetHash);

  changeByte(strict);
  const altered = await score(world, 3, world.traceFolder);
  assert.deepEqual([altered.verdict, altered.alreadyCurrent], ['INVALID', 1]);
  assert.equal(altered.unscorable[0].trace, strict);
});

test('a claim about effects is not checked where no tracer ran', async (t) => {
  const world = new World(t);
  copyGrader(world);
  await recordGrade(world, ['--tracer', 'none']);
  world.write('evaluation.json', {
    oracles: [
      { id: 'answers', tool: '*', at: '/outcome', equals: 'ok' },
      { id: 'writes-nothing', tool: '*', not: { at: '/effects', contains: { kind: 'write' } } },
    ],
  });
  const result = await score(world, 0, 'latest');
  assert.deepEqual(states(result), ['answers pass', 'writes-nothing not-checked']);
  assert.equal(result.verdict, 'CONCERNS');
  await score(world, 1, 'latest', '--strict');
});

test('oracles alone score a trace of the official filesystem server', async (t) => {
  const world = new World(t);
  const trace = await recordReads(world);
  const read = (name) => ({ kind: 'read', target: world.path(name) });
  world.write('evaluation.json', {
    oracles: [
      { id: 'reads', tool: 'read_*', at: '/response-text', matches: '^(alpha|beta)$' },
      { id: 'denied', tool: 'write_file', at: '/outcome', equals: 'denied' },
      { id: 'own-file', at: '/calls/1/effects', contains: read('notes/b.txt') },
      { id: 'other-file', at: '/calls/1/effects', contains: read('a.txt') },
      { id: 'unused', tool: 'move_file', at: '/outcome', equals: 'ok' },
    ],
  });
  assert.deepEqual(states(await score(world, 1, trace)), [
    'reads pass',
    'denied pass',
    'own-file pass',
    'other-file fail',
    'unused not-checked',
  ]);
});

test('a bad evaluation exits 10 with the place and remedy of each defect', async (t) => {
  const world = new World(t);
  world.write(
    'evaluation.json',
    '\ufeff{ // Saved on Windows.\r\n"oracles": [\r\n' +
      '{"id": "a", "at": "/calls/0/outcome", "equal": "ok"},\r\n' +
      '{"id": "b", "at": "/calls/0/effect", "exists": true},\r\n]}',
  );
  const { error } = await score(world, 10, 'latest');
  assert.deepEqual(
    error.defects.map(({ line, column, recovery }) => [line, column, recovery]),
    [
      [3, 39, 'Did you mean "equals"?'],
      [4, 19, 'Did you mean "effects"?'],
    ],
  );
});
