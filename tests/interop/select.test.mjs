// The figures of `select` and `compare` are those of scikit-learn and SciPy.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { World, stage } from '../e2e/support/world.mjs';
import { peer } from './peers.mjs';

// Every number of `expected` is in `actual`. Gives how many there were.
function expectNear(actual, expected, where) {
  if (typeof expected !== 'number') {
    return Object.keys(expected).reduce(
      (count, key) => count + expectNear(actual?.[key], expected[key], `${where}/${key}`),
      0,
    );
  }
  assert.equal(typeof actual, 'number', where);
  const isNear = Math.abs(actual - expected) <= 1e-8 * expected + 1e-15;
  assert.ok(isNear, `${where}: ${actual}, not ${expected}`);
  return 1;
}

const names = (object) => Object.keys(object).sort();

test('seeded random choices, with and without repeats', async (t) => {
  const world = new World(t);
  const oracle = await world.program(
    peer('venv/bin/python'),
    [path.join(stage, 'interop/select_oracle.py')],
    { env: { PYTHONPATH: peer('scikit'), OPENBLAS_NUM_THREADS: '1' } },
  );
  assert.equal(oracle.status, 0, oracle.stderr);

  let count = 0;
  for (const { seed, figures, exact } of JSON.parse(oracle.stdout)) {
    const score = async (side) => {
      const { status, stdout, stderr } = await world.bellglass([
        ...['select', '--cases', `${seed}-cases.jsonl`, '--tools', `${seed}-tools.jsonl`],
        ...['--outputs', `${seed}-${side}.jsonl`, '--save', side, '--json'],
      ]);
      assert.equal(status, 0, stdout + stderr);
      return JSON.parse(stdout).models.m;
    };
    const model = await score('after');
    count += expectNear(model, figures, `seed ${seed}`);
    assert.deepEqual(names(model.tools), names(figures.tools));
    assert.deepEqual(names(model.confusion), names(figures.confusion));
    for (const [name, row] of Object.entries(figures.confusion)) {
      assert.deepEqual(names(model.confusion[name]), names(row));
    }
    if (!exact) continue;
    await score('before');
    const { stdout } = await world.bellglass(['compare', 'before', 'after', '--json']);
    const { p } = JSON.parse(stdout).models[0].accuracy;
    count += expectNear({ interval: model.interval, p }, exact, `seed ${seed}`);
  }
  assert.ok(count > 500);
  t.diagnostic(`${count} figures agree`);
});
