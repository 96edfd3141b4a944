import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { copyGrader, expectExit, filesystemServer, recordGrade } from './support/traces.mjs';
import { World, bellglass, eventually, fixture, official } from './support/world.mjs';

const grader = ['--', 'server/grader', '--policy=rules/policy.txt'];
const json = async (...args) => JSON.parse((await expectExit(...args)).stdout);

function graderWorld(t) {
  const world = new World(t);
  copyGrader(world);
  fs.rmSync(world.path('evaluation.json'));
  return world;
}

// Moves the project, as another checkout would, and evaluates it there.
async function passesElsewhere(world, oracles, flags = []) {
  const cwd = world.path('../elsewhere');
  fs.cpSync(world.project, cwd, { recursive: true });
  const args = ['eval', 'evals', '--trials', '1', '--json', ...flags];
  const score = await json(world, 0, args, { cwd });
  assert.deepEqual([score.passed, score.failed, score.notChecked], [oracles, 0, 0]);
}

test('a draft passes unedited, and notices a changed server', async (t) => {
  const world = graderWorld(t);
  const args = ['init', 'evals', '--allow-tool', '*', ...grader];
  assert.match((await expectExit(world, 0, args)).stdout, /2 steps and 2 oracles[^]*eval evals\n$/);
  assert.deepEqual(fs.readdirSync(world.path('evals')), ['evaluation.json', 'requirements.md']);
  assert.deepEqual(world.traces(), []);
  await expectExit(world, 0, ['check', 'evals']);
  await expectExit(world, 0, ['preflight', 'evals']);
  await passesElsewhere(world, 2);

  const draft = world.read('evals/evaluation.json');
  assert.match((await expectExit(world, 64, args)).stderr, /overwrites nothing/);
  assert.equal(world.read('evals/evaluation.json'), draft);
  world.write('rules/policy.txt', world.read('rules/policy.txt').replace(': strict', ': lenient'));
  await expectExit(world, 1, ['eval', 'evals', '--trials', '1']);
});

test('without a terminal or --allow-tool, it lists the tools and writes nothing', async (t) => {
  const world = graderWorld(t);
  const { stderr } = await expectExit(world, 64, ['init', 'evals', ...grader], { input: '*\n' });
  assert.match(stderr, /1 +grade_answer [^]*2 +describe_policy [^]*--allow-tool grade_answer/);
  const menu = stderr.slice(0, stderr.indexOf('bellglass: no tool')).split('\n');
  assert.match(menu[1], /^ {8}\S/);
  assert.deepEqual(menu.filter((line) => line.length >= 80), []);
  const typo = ['init', 'evals', '--allow-tool', 'grade_anser', ...grader];
  assert.match((await expectExit(world, 64, typo)).stderr, /Did you mean "grade_answer"/);
  assert.ok(!fs.existsSync(world.path('evals')));
});

const skip = spawnSync('script', ['--version']).error && 'script(1) is not installed';

test('on a terminal it asks, and asks again after a wrong answer', { skip }, async (t) => {
  const world = graderWorld(t);
  const line = [bellglass, 'init', 'evals', ...grader].join(' ');
  const child = world.spawn('script', ['--quiet', '--return', '--command', line, '/dev/null']);
  for (const [asked, answer] of ['9', '2'].entries()) {
    await eventually(() => child.output.stdout.split('nothing to stop: ').length === asked + 2);
    child.stdin.write(`${answer}\n`);
  }
  const { status, stdout } = await child.finished;
  assert.equal(status, 0, stdout);
  assert.match(stdout, /the list has no 9/);
  assert.match(world.read('evals/evaluation.json'), /"tools": \["describe_policy"\]/);
  assert.doesNotMatch(world.read('evals/evaluation.json'), /grade_answer/);
});

test('secrets are named but not written, and a grant outside asks for --trust', async (t) => {
  const world = graderWorld(t);
  world.write('../notes.txt', 'notes');
  const flags = ['--secret', 'LOGIN=dummy-value', '--env', 'LEVEL=2', '--read', '../notes.txt'];
  const args = ['init', 'evals', '--json', '--allow-tool', 'describe_policy', ...flags, ...grader];
  await expectExit(world, 64, [...args, 'dummy-value']);
  assert.equal((await json(world, 0, args)).needsTrust, true);
  const draft = world.read('evals/evaluation.json');
  assert.match(draft, /\["LOGIN", "LEVEL=2"\][^]*"~\/notes.txt"/);
  assert.doesNotMatch(draft, /dummy-value/);
});

test('the memory server is written to, read back and cleared', async (t) => {
  const world = new World(t);
  const server = ['--policy', 'memory', '--', 'node', official('memory')];
  const draft = await json(world, 0, ['init', 'evals', '--json', '--allow-tool', '*', ...server]);
  assert.deepEqual([draft.steps, draft.notes, draft.needsTrust], [9, [], false]);
  assert.match(world.read('evals/evaluation.json'), /"create-entities"[^]*"read-graph"[^]*"delete-/);
  await passesElsewhere(world, 9);
});

test('the filesystem server gets paths that work, and only in the copy', async (t) => {
  const world = new World(t);
  world.write('README.md', 'Hello\n');
  const args = ['init', 'evals', '--json', '--allow-tool', '*', ...filesystemServer];
  const draft = await json(world, 0, args);
  assert.deepEqual([draft.steps, draft.notes], [14, []]);
  assert.deepEqual(fs.readdirSync(world.project), ['README.md', 'evals']);
  await passesElsewhere(world, 14);
});

test('a tool that ends the server is left out, and the rest is drafted', async (t) => {
  const world = new World(t);
  fs.copyFileSync(fixture('puppet.mjs'), world.path('puppet.mjs'));
  const tools = ['--allow-tool', 'exit', '--allow-tool', 'echo'];
  const draft = await json(world, 0, ['init', 'evals', '--json', ...tools, '--', 'puppet.mjs']);
  assert.deepEqual([draft.steps, draft.notes], [1, ['exit has no step: with {} it got no answer']]);
});

test('a draft from a trace runs nothing, and takes no grant from it', async (t) => {
  const world = graderWorld(t);
  await recordGrade(world, ['--allow-host', 'api.test:443']);
  fs.renameSync(world.path('server/grader'), world.path('server/away'));
  const draft = await json(world, 0, ['init', 'evals', '--json', '--from', 'latest']);
  assert.match(draft.notes.join('\n'), /not given here: --allow-host api.test:443/);
  assert.doesNotMatch(world.read('evals/evaluation.json'), /"hosts"/);
  fs.renameSync(world.path('server/away'), world.path('server/grader'));
  await passesElsewhere(world, 1);
});
