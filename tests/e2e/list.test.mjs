import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { copyGrader, expectExit, idOf, recordGrade } from './support/traces.mjs';
import { World, jsonLines } from './support/world.mjs';

const list = async (world, ...args) => (await expectExit(world, 0, ['list', ...args])).stdout;

test('with no traces, stdout is empty and stderr says how to make one', async (t) => {
  const { stdout, stderr } = await expectExit(new World(t), 0, ['list']);
  assert.equal(stdout, '');
  assert.match(stderr, /No traces in .* `bellglass run/);
});

test('a folder with two traces', async (t) => {
  const world = new World(t);
  copyGrader(world);
  const first = await recordGrade(world, ['--label', 'round=one']);
  const second = await recordGrade(world);

  await t.test('is listed with the newest last', async () => {
    const lines = (await list(world)).trimEnd().split('\n');
    assert.deepEqual(lines.map((line) => line.split(' ')[0]), [idOf(first), idOf(second)]);
    assert.match(lines[0], /server\/grader --policy=rules\/policy\.txt$/);
  });

  await t.test('gives paths and labels as JSON', async () => {
    const [{ trace, id, labels, journal }] = jsonLines(await list(world, '--json'));
    assert.deepEqual([trace, id, labels, journal], [first, idOf(first), { round: 'one' }, false]);
  });

  await t.test('refuses a part that both ids have, and names both', async () => {
    const { stderr } = await expectExit(world, 64, ['show', 'Z-']);
    assert.ok(stderr.includes(idOf(first)) && stderr.includes(idOf(second)));
  });

  await t.test('finds a trace that was moved and renamed', async () => {
    fs.renameSync(first, world.write('kept/old.jsonl.zst', ''));
    assert.ok((await list(world, 'kept')).startsWith(idOf(first)));
    await expectExit(world, 0, ['verify', idOf(first).slice(-8), '--trace-dir', 'kept']);
    await expectExit(world, 3, ['verify', idOf(first).slice(-8)]);
  });

  await t.test('lists a file that is no trace as unreadable', async () => {
    world.write('kept/junk.jsonl.zst', 'junk');
    assert.match(await list(world, 'kept'), /^unreadable: kept\/junk/m);
  });
});
