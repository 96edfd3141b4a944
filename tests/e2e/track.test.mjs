import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { copyGrader, expectExit, recordGrade } from './support/traces.mjs';
import { World, bellglass, jsonLines, official } from './support/world.mjs';

async function json(world, status, args, options) {
  return JSON.parse((await expectExit(world, status, [...args, '--json'], options)).stdout);
}

function edit(world, name, find, replace) {
  assert.ok(world.read(name).includes(find));
  world.write(name, world.read(name).replace(find, replace));
}

test('a baseline holds in another checkout, and a weaker oracle is a regression', async (t) => {
  const world = new World(t);
  copyGrader(world);
  const first = await json(world, 0, ['eval', '.']);
  assert.equal(first.baseline, null);
  await expectExit(world, 0, ['accept', first.score]);
  const baseline = world.read('baseline/baseline.json');
  assert.ok(!baseline.includes(world.root));

  const cwd = world.path('../elsewhere');
  fs.cpSync(world.project, cwd, { recursive: true });
  const second = await json(world, 0, ['eval', '.'], { cwd });
  const { regression, serverChanged, rulesChanged, moved, flipped } = second.baseline;
  assert.deepEqual(
    [regression, serverChanged, rulesChanged, moved, flipped],
    [false, false, [], [], []],
  );
  await expectExit(world, 0, ['accept', 'latest'], { cwd });
  assert.equal(world.read('../elsewhere/baseline/baseline.json'), baseline);

  const evaluation = JSON.parse(world.read('evaluation.json'));
  world.write('evaluation.json', { ...evaluation, mutants: [] });
  const { stdout } = await expectExit(world, 1, ['eval', '.']);
  assert.match(stdout, /\nCONCERNS: [^]*REGRESSION: [^]*the mutant M-001 is no longer caught\n/);
  await expectExit(world, 0, ['score', 'latest', '--no-baseline']);

  const history = jsonLines(world.read('history.jsonl'));
  assert.deepEqual(
    history.map((entry) => [entry.passRate, entry.strength]),
    [
      [1, 1],
      [1, undefined],
    ],
  );
  assert.ok(history[0].oracles['O-001'].latencyMs > 0);
  assert.equal((await json(world, 0, ['drift', '.'])).state, 'too-few-runs');
});

test('a history or baseline that fails does not take the verdict with it', async (t) => {
  const world = new World(t);
  copyGrader(world);
  fs.mkdirSync(world.path('history.jsonl'));
  const { stdout, stderr } = await expectExit(world, 12, ['eval', '--trials=1', '--no-scouts']);
  assert.match(stdout, /\nCONCERNS: 1 passed/);
  assert.match(stderr, /cannot add to .*history.jsonl.*\n.*--history FILE/);

  world.write('baseline/baseline.json', '{');
  const { verdict, baseline, error } = await json(world, 3, ['score', 'latest']);
  assert.deepEqual([verdict, baseline, error.code], ['CONCERNS', null, 'invalid-evidence']);
});

test('compare tells a new server from new rules, and explain quotes the trace', async (t) => {
  const world = new World(t);
  copyGrader(world);
  const before = await json(world, 0, ['eval', '.']);
  edit(world, 'rules/policy.txt', 'answer: forty-two', 'answer: forty-three');
  const after = await json(world, 1, ['eval', '.']);
  const broken = await json(world, 1, ['compare', before.score, after.run]);
  assert.deepEqual([broken.serverChanged, broken.rulesChanged], [true, []]);
  assert.deepEqual(broken.flipped, [{ rule: 'O-001', before: 'pass', after: 'fail' }]);
  assert.deepEqual(broken.moved, [
    { call: 'grade-run', in: 'answer', at: '/verdict', before: 'accepted', after: 'rejected' },
  ]);

  const { stdout } = await expectExit(world, 0, ['explain', after.score]);
  assert.match(stdout, /at +\/interactions\/grade-run\/response-body\/verdict\n/);
  assert.match(stdout, /seq \d+ +\{.*"tools\/call".*\n +seq \d+ +\{.*"rejected"/);
  assert.equal(stdout.match(/fail +O-001/g).length, 1);

  edit(world, 'evaluation.json', '"accepted"', '"rejected"');
  const rescored = await json(world, 1, ['score', before.run, '--evaluation', '.']);
  assert.deepEqual(rescored.rulesChanged, ['O-001']);
  const turned = await json(world, 1, ['compare', before.score, rescored.score]);
  assert.deepEqual(
    [turned.serverChanged, turned.rulesChanged, turned.test, turned.moved],
    [false, ['O-001'], 'mcnemar', []],
  );
});

test('two traces of the official server compare across workspaces', async (t) => {
  const world = new World(t);
  for (const [folder, text] of [
    ['one', 'alpha'],
    ['two', 'beta'],
  ]) {
    world.write(`${folder}/a.txt`, text);
    const calls = ['list_allowed_directories={}', 'read_text_file={"path": "a.txt"}'];
    const server = ['--', 'node', official('filesystem'), '.'];
    await expectExit(world, 0, ['call', '--allow-tool', '*', ...calls, ...server], {
      cwd: world.path(folder),
    });
  }
  const { moved } = await json(world, 0, ['compare', ...world.traces()]);
  assert.deepEqual(moved, [
    { call: 'read_text_file #1', in: 'answer', at: '/content', before: 'alpha', after: 'beta' },
  ]);
});

test('scores at the same time, or killed, leave one whole score', async (t) => {
  const world = new World(t);
  copyGrader(world);
  const trace = await recordGrade(world);
  await recordGrade(world);
  const args = ['score', world.traceFolder, '--evaluation', '.'];
  for (let ms = 0; ms < 10; ms++) {
    const child = world.spawn(bellglass, [...args, '--recheck']);
    setTimeout(() => child.kill('SIGKILL'), ms);
    await child.finished;
  }
  await recordGrade(world);
  const results = await Promise.all(Array.from({ length: 6 }, () => json(world, 0, args)));
  assert.ok(results.every((result) => result.passed === 3));
  assert.equal(results.filter((result) => result.evaluated > 0).length, 1);
  assert.deepEqual(fs.readdirSync(results[0].score).sort(), [
    'cards.jsonl',
    'ruleset.json',
    'score.json',
  ]);
  assert.equal(
    (await json(world, 0, ['explain', results[0].score, '--only', '*'])).items[0].trace,
    trace,
  );
});

test("a stranger's links take neither the history nor the baseline elsewhere", async (t) => {
  const world = new World(t);
  copyGrader(world);
  const victim = world.write('../victim/file', 'kept');
  fs.symlinkSync(victim, world.path('history.jsonl'));
  const { stderr } = await expectExit(world, 12, ['eval', '.', '--trials', '1']);
  assert.match(stderr, /history\.jsonl is a link/);
  fs.symlinkSync(path.dirname(victim), world.path('baseline'));
  await expectExit(world, 64, ['accept', 'latest']);
  assert.deepEqual([fs.readdirSync(path.dirname(victim)), world.read(victim)], [['file'], 'kept']);
});

test('what reads a run keeps the stricter options and the label of its last score', async (t) => {
  const world = new World(t);
  copyGrader(world);
  const options = ['--mutate', '--min-strength', '1'];
  const more = ['--trials=1', '--no-scouts', '--max-mutants=50', '--label=first'];
  const made = await json(world, 1, ['eval', '.', ...options, ...more, '--history=new/h.jsonl']);
  assert.match(made.summary, /below the floor/);
  assert.equal(jsonLines(world.read('new/h.jsonl')).length, 1);
  assert.equal((await json(world, 0, ['explain', 'latest'])).summary, made.summary);
  const report = await world.bellglass(['report', 'latest', '--format', 'markdown']);
  assert.match(report.stdout, /below the floor/);
  const kept = await json(world, 0, ['accept', 'latest', '--evaluation', '.']);
  assert.equal(kept.rulesetHash, made.rulesetHash);
  const again = await json(world, 1, ['score', 'latest', ...options, '--max-mutants=50']);
  assert.deepEqual([again.score, again.labels], [made.score, { label: 'first' }]);

  fs.cpSync(made.run, world.path('../downloaded'), { recursive: true });
  const moved = await json(world, 0, ['score', '../downloaded', '--evaluation', '.']);
  assert.equal(moved.baseline.regression, false);
});
