// The workspace on a kernel whose overlay cannot remove a folder. A newer one only seems to be so.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Trial, hasStiffOverlay, hinder } from './support/containment.mjs';
import { bellglass } from './support/world.mjs';

const remake = ['sh', '-ec', 'rm -r tree; mkdir tree; ls tree'];

function stiffTrial(t) {
  const trial = new Trial(t, 'try-files', hasStiffOverlay ? [] : hinder('no-attributes'));
  trial.write('tree/leaf', '');
  return trial;
}

async function kindOf(trial, flags = []) {
  const { status, stderr } = await trial.run(trial.confined(flags, ['true']));
  assert.deepEqual([status, /EIO/.test(stderr)], [0, false], stderr);
  return trial.header().workspace.kind;
}

test('a small workspace is copied, so that its folders can be removed', async (t) => {
  const trial = stiffTrial(t);
  const { status, stdout, stderr } = await trial.run(trial.confined([], remake));
  assert.deepEqual([status, stdout, /EIO/.test(stderr)], [0, '', false], stderr);
  assert.equal(trial.header().workspace.kind, 'copy');
});

test('a workspace is small up to a count, a size and a share of the disk', async (t) => {
  const trial = stiffTrial(t);
  const large = trial.write('large', '');
  fs.truncateSync(large, (16 << 20) - 4 * 4096);
  assert.equal(await kindOf(trial), 'copy');
  assert.equal(await kindOf(trial, ['--limit', 'diskMiB=127']), 'overlay');
  fs.truncateSync(large, 16 << 20);
  assert.equal(await kindOf(trial), 'overlay');

  fs.truncateSync(large, 0);
  for (let count = 3; count < 2000; count++) trial.write(`tree/${count}`, '');
  assert.equal(await kindOf(trial), 'copy');
  trial.write('more', '');
  assert.equal(await kindOf(trial), 'overlay');
});

test('removing a folder of a large workspace names the cause and a remedy', async (t) => {
  const trial = stiffTrial(t);
  fs.truncateSync(trial.write('large', ''), 17 << 20);
  const overlaid = await trial.run(trial.confined([], remake));
  assert.equal(overlaid.status, hasStiffOverlay ? 1 : 0);
  assert.match(overlaid.stderr, /give EIO .*project\/tree\n +To allow that: --copy-workspace/);

  const copied = await trial.run(trial.confined(['--copy-workspace'], remake));
  assert.deepEqual([copied.status, /EIO/.test(copied.stderr)], [0, false], copied.stderr);
});

test('doctor tells of such an overlay', async (t) => {
  const { stdout } = await stiffTrial(t).run([bellglass, 'doctor']);
  assert.match(stdout, /^ok +overlay +only for a large workspace/m);
});
