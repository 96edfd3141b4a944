// These files never change. A release that cannot pass this test has broken what users stored.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { expectExit } from './support/traces.mjs';
import { World, fixture, jsonLines } from './support/world.mjs';

test('a run, score, baseline, history and stamp of format 1 still open whole', async (t) => {
  const world = new World(t);
  fs.cpSync(fixture('results'), world.project, { recursive: true });
  const lines = async (...args) =>
    jsonLines((await expectExit(world, 0, [...args, '--json'])).stdout);
  const json = async (...args) => (await lines(...args))[0];

  const [{ run, labels }, { score, verdict, judgeStatus }] = await lines('list', '.');
  assert.deepEqual([labels, verdict], [{ release: '0.1.0' }, 'PASS']);
  assert.deepEqual([judgeStatus.state, judgeStatus.agreement], ['calibrated', 0.98]);
  const { items } = await json('explain', score, '--only', '*');
  assert.deepEqual(
    items.map(({ check, probe }) => (check ?? probe).state),
    ['pass', 'pass', 'passed-clean-control', 'caught'],
  );
  assert.ok(fs.existsSync(items[0].trace));
  const report = await expectExit(world, 0, ['report', score, '--format', 'markdown']);
  assert.match(report.stdout, /1 of 1 mutant caught/);

  const stored = await json('compare', 'baseline', score);
  assert.deepEqual([stored.answersCompared, stored.rulesChanged, stored.moved], [true, [], []]);
  const { series } = await json('drift', '.');
  assert.deepEqual(
    series.filter(({ metric }) => metric === 'score').map(({ oracle, values }) => [oracle, values]),
    [[null, [1]], ['judged', [1]]],
  );

  // Today's rules may differ, but the seal, the stamp and the baseline must still hold.
  const again = await json('score', run, '--recheck', '--trust');
  assert.deepEqual(
    [again.passed, again.strength.caught, again.judgeStatus.state, again.baseline.moved],
    [2, 1, 'calibrated', []],
  );
  world.write('evaluation.json', world.read('evaluation.json').replace('is blue', 'is red'));
  const { stdout } = await expectExit(world, 1, ['score', run, '--evaluation', '.']);
  assert.match(stdout, /exact always passed, and now fails/);
});
