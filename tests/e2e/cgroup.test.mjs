// The ceiling that BELLGLASS_CGROUP gives. Only `make test-vm` has a cgroup for the tests to use.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Trial, onlyAsUser, printed } from './support/containment.mjs';
import { bellglass, eventually } from './support/world.mjs';

const parent = process.env.CGROUP;
const inGuest = { skip: !parent && 'it needs the cgroup of `make test-vm`' };
const naming = (cgroup) => ({ env: { BELLGLASS_CGROUP: cgroup } });
const small = ['--limit', 'memoryMiB=32', '--limit', 'diskMiB=16'];
const sandboxes = () => fs.readdirSync(parent).filter((name) => name.startsWith('bellglass-'));

test('a folder that is no cgroup stops the launch', async (t) => {
  const trial = new Trial(t);
  const folder = path.dirname(trial.write('cgroup/cgroup.procs', ''));
  assert.match(await trial.refusal([], naming(folder)), /is no cgroup v2\n.*BELLGLASS_CGROUP/);
  assert.deepEqual(trial.list('cgroup'), ['cgroup.procs']);
  assert.match(await trial.refusal([], naming(`${folder}/absent`)), /cannot open the cgroup/);
});

test('the named cgroup cannot be made writable, wherever it is mounted', async (t) => {
  const trial = new Trial(t);
  const folder = path.dirname(trial.write('mount/cgroup/cgroup.procs', ''));
  trial.symlink(folder, 'link');
  const mount = path.dirname(folder);
  const members = `${folder}/cgroup.procs`;
  for (const flags of [['--write', mount], ['--write', members], ['--state', mount]])
    assert.match(await trial.refusal(flags, naming(trial.path('link'))), /leave its cgroup/);
  assert.match(await trial.refusal(['--write', mount], naming(folder.slice(1))), /leave its cgroup/);
  const beside = path.dirname(trial.write('mount/other/file', ''));
  assert.match(await trial.refusal(['--write', beside], naming(folder)), /is no cgroup v2/);
});

test('an empty variable names no cgroup, and the header claims none', async (t) => {
  const trial = new Trial(t);
  assert.equal((await trial.run(trial.confined([], ['true']), naming(''))).status, 0);
  assert.ok(!trial.header().protections.includes('memory-cgroup'));
});

for (const [what, appetite] of [
  ['shared memory that is no longer mapped', 'unmapped-memory 128'],
  ['what sockets hold', 'socket-memory 80'],
]) {
  test(`${what} escapes polling, but not the cgroup`, inGuest, async (t) => {
    const trial = new Trial(t, 'hog');
    const command = trial.confined(small, [trial.fixture, ...appetite.split(' ')]);
    const polled = await trial.run(command, naming(''));
    assert.deepEqual([polled.status, polled.stdout], [0, 'ok\n'], polled.stderr);

    const held = await trial.run(command);
    assert.deepEqual([held.status, held.stdout], [137, ''], held.stderr);
    assert.match(held.stderr, /reached its limit memoryMiB=32 /);
    assert.ok(trial.header().protections.includes('memory-cgroup'));
    assert.equal(trial.records().at(-1).limit, 'memoryMiB');
  });
}

test('a server may use most of its memory and its disk at once', inGuest, async (t) => {
  const trial = new Trial(t, 'hog');
  await trial.inside(small, { 'disk file 14': 'ok', 'memory 26': 'ok' });
});

test('a spent cgroup goes at the next launch, and one in use stays', inGuest, async (t) => {
  const trial = new Trial(t, 'hog');
  const launch = async () => {
    const { status, stderr } = await trial.run(trial.confined([], ['true']));
    assert.equal(status, 0, stderr);
  };
  const held = trial.start(trial.confined([], [trial.fixture, 'memory', '1', 'hold']));
  await printed(held, 1);
  const [first, ...others] = sandboxes();
  assert.deepEqual(others, []);
  await Promise.all(Array.from({ length: 20 }, launch));
  assert.ok(sandboxes().includes(first));

  held.kill('SIGKILL');
  await eventually(async () => (await launch(), sandboxes().length === 1));
  assert.notEqual(sandboxes()[0], first);
});

test('the server holds no descriptor of its cgroup', inGuest, async (t) => {
  const trial = new Trial(t);
  const { stdout } = await trial.run(trial.confined([], ['ls', '-l', '/proc/self/fd']));
  assert.match(stdout, / 2 -> /);
  assert.doesNotMatch(stdout, /cgroup/);
});

test('a server under a cgroup cannot be granted the cgroups', inGuest, async (t) => {
  for (const grant of [parent, '/sys/fs'])
    assert.match(await new Trial(t).refusal(['--write', grant]), /leave its cgroup\n.*--read/);
});

test('doctor tells of the ceiling', inGuest, async (t) => {
  const { status, stdout } = await new Trial(t).run([bellglass, 'doctor']);
  assert.equal(status, 0, stdout);
  assert.match(stdout, /^ok +memoryMiB +polled, under a ceiling/m);
});

test('a cgroup without the memory controller stops the launch', inGuest, async (t) => {
  const stderr = await new Trial(t).refusal([], naming(path.join(parent, '../plain')));
  assert.match(stderr, /cannot limit memory in the cgroup [^]*cgroup\.subtree_control/);
});

const asUserInGuest = { skip: inGuest.skip || onlyAsUser.skip };
test('a cgroup that is not delegated stops the launch', asUserInGuest, async (t) => {
  const stderr = await new Trial(t).refusal([], naming('/sys/fs/cgroup'));
  assert.match(stderr, /cannot make a cgroup in .*Permission denied/);
});
