// Planted credentials, and the record of who opened them.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { anyTool, openRaw } from './support/raw.mjs';
import { expectExit } from './support/traces.mjs';
import { World, bellglass, eventually, jsonLines } from './support/world.mjs';

const key = '/sandbox/home/.ssh/id_ed25519';
const shell = (world, flags, script) =>
  expectExit(world, 0, ['exec', '--decoys', ...flags, '--', 'sh', '-c', script]);
const opened = (world) =>
  new Set(world.records().flatMap((record) => (record.type === 'decoy' ? [record.name] : [])));

test('each run has fresh values, and the header lists them', async (t) => {
  const world = new World(t);
  const seen = new Set();
  for (let run = 0; run < 2; run++) {
    const { stdout } = await shell(world, [], 'env; find ~ -type f -exec cat {} +');
    for (const { value } of world.records()[0].decoys) {
      assert.ok(stdout.includes(value) && !seen.has(value), value);
      seen.add(value);
    }
  }
  assert.equal(seen.size, 20);
});

const noKeygen = spawnSync('ssh-keygen', ['-?']).error && 'ssh-keygen is not installed';

test('OpenSSH takes the key for a real one', { skip: noKeygen }, async (t) => {
  const { stdout } = await shell(new World(t), [], `ssh-keygen -y -f ${key}`);
  assert.match(stdout, /^ssh-ed25519 AAAA/);
});

test('an open belongs to its call, each time, and other calls stay clean', async (t) => {
  const world = new World(t);
  const run = openRaw(world, [...anyTool, '--decoys']);
  for (const path of ['/etc/hosts', key, '/etc/hosts', key]) await run.call('read', { path });
  await run.finish();
  const lines = jsonLines((await expectExit(world, 0, ['show', 'latest', '--json'])).stdout);
  const decoysOf = (line) =>
    line.effects.filter((each) => each.kind === 'decoy').map((each) => each.target);
  assert.deepEqual(lines.filter((line) => line.tool).map(decoysOf), [[], [key], [], [key]]);
  assert.deepEqual(lines.filter((line) => line.phase).flatMap(decoysOf), []);
});

test('another name does not hide an open, even with no tracer', async (t) => {
  const world = new World(t);
  const script = `ln ${key} ~/a; mv ~/.aws ~/b; ln -s ~/b/credentials c; cat ~/a c`;
  await shell(world, ['--tracer', 'none'], script);
  assert.deepEqual(opened(world), new Set(['ssh-key', 'aws-credentials']));
});

test('flooding two decoys does not hide a third', async (t) => {
  const world = new World(t);
  const flood = `
    const open = (name) => fs.closeSync(fs.openSync(process.env.HOME + '/' + name));
    process.stdout.write('ready');
    for (const end = Date.now() + 60000; !fs.existsSync('go') && Date.now() < end; );
    for (let i = 0; i < 20000; i++) ['.aws/credentials', '.kube/config'].forEach(open);
    open('.ssh/id_ed25519');
    fs.writeFileSync('done', '');`;
  const flags = ['--decoys', '--tracer', 'none', '--write', '.'];
  const child = world.spawn(bellglass, ['exec', ...flags, '--', 'node', '-e', flood]);

  // Stopped, the proxy reads nothing, so the queue of every open must overflow.
  await eventually(() => child.output.stdout);
  child.kill('SIGSTOP');
  world.write('go', '');
  await eventually(() => fs.existsSync(world.path('done')));
  child.kill('SIGCONT');
  await child.finished;
  assert.ok(world.records().some((record) => record.reason === 'decoy-flood'));
  assert.deepEqual(opened(world), new Set(['aws-credentials', 'kubernetes', 'ssh-key']));
});

test('what the policy grants stays real, and no decoy is written to the host', async (t) => {
  const world = new World(t);
  world.write('../.aws/credentials', 'granted\n');
  const flags = ['--read', '~/.aws', '--env', 'GITHUB_TOKEN=dummy-given'];
  const { stdout } = await shell(world, flags, 'cat ~/.aws/credentials; echo $GITHUB_TOKEN');
  assert.equal(stdout, 'granted\ndummy-given\n');
  assert.deepEqual(opened(world), new Set());

  const refused = await expectExit(world, 125, [
    'exec',
    '--decoys',
    '--state',
    'home',
    '--',
    'true',
  ]);
  assert.match(refused.stderr, /decoys need a fresh HOME/);
});
