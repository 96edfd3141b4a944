// The limits on the whole process tree. The fixture is bounded, and stops by itself without them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Trial } from './support/containment.mjs';

async function assertStopped(trial, limit, appetite) {
  const [name] = limit.split('=');
  const command = [trial.fixture, ...appetite.split(' '), 'hold'];
  const result = await trial.start(trial.confined(['--limit', limit], command)).finished;
  assert.match(result.stderr, new RegExp(`reached its limit ${limit} .* --limit ${name}=N`));
  assert.equal(result.status, 137);
  const end = trial.records().at(-1);
  assert.deepEqual([end.reason, end.limit], ['limit', name]);
  return result.stdout;
}

const hogs = [
  ['a fork storm', 'processes=20', 'processes 100 0'],
  ['a storm of threads', 'processes=20', 'threads 100'],
  ['a memory hog', 'memoryMiB=32', 'memory 64'],
  ['a hog of shared memory', 'memoryMiB=32', 'shared-memory 64'],
  ['a hog of detached segments', 'memoryMiB=32', 'segments 64'],
  ['a memory hog that is not dumpable', 'memoryMiB=32', 'undumpable-memory 64'],
  ['a memory hog whose first thread has exited', 'memoryMiB=32', 'headless-memory 64'],
  ['a memory hog in many small processes', 'memoryMiB=32', 'processes 8 8'],
  ['a disk filler in the workspace', 'diskMiB=8', 'disk file 16'],
  ['a disk filler in /dev/shm', 'diskMiB=8', 'disk /dev/shm/file 16'],
  ['a disk filler in many places', 'diskMiB=8', 'disk a 3 disk /tmp/b 3 disk /sandbox/home/c 3'],
  ['a maker of empty files', 'diskMiB=1', 'empty-files 1000'],
];

for (const [name, limit, appetite] of hogs) {
  test(`${name} is stopped by the limit's name`, async (t) => {
    const trial = new Trial(t, 'hog');
    const sated = await trial.run(trial.confined([], [trial.fixture, ...appetite.split(' ')]));
    assert.equal(sated.status, 0, sated.stderr);
    assert.match(sated.stdout, /^(ok\n)*$/);

    const stdout = await assertStopped(trial, limit, appetite);
    // The kernel itself holds these two, so the fixture never gets all that it asks for.
    if (!limit.startsWith('memory')) assert.notEqual(stdout, sated.stdout);
  });
}

test('a server that gives up at the first refused fork is told the limit too', async (t) => {
  const trial = new Trial(t);
  const forking = (count) => ['sh', '-c', `for i in ${'x '.repeat(count)}; do sleep 5 & done`];
  const flags = ['--limit', 'processes=5'];
  assert.equal((await trial.run(trial.confined(flags, forking(4)))).status, 0);
  const { stderr } = await trial.run(trial.confined(flags, forking(20)));
  assert.match(stderr, /reached its limit processes=5 /);
});

test('pages that forked processes share are counted once', async (t) => {
  const trial = new Trial(t, 'hog');
  // The limits are looked at once more when the server exits, and its children are still there.
  const command = [trial.fixture, 'memory', '16', 'processes', '8', '0'];
  const result = await trial.start(trial.confined(['--limit', 'memoryMiB=48'], command)).finished;
  assert.deepEqual([result.status, result.stdout], [0, 'ok\nok\n'], result.stderr);
});

test('the header names the mechanisms, and the OOM killer prefers the server', async (t) => {
  const trial = new Trial(t);
  const result = await trial.run(trial.confined([], ['cat', '/proc/self/oom_score_adj']));
  assert.equal(result.stdout, '1000\n');
  const { protections } = trial.header();
  for (const name of ['memory-polled', 'processes-rlimit', 'disk-tmpfs']) {
    assert.ok(protections.includes(name), name);
  }
});

test('a workspace too large to copy is refused by the name of the limit', async (t) => {
  const trial = new Trial(t);
  trial.write('large', Buffer.alloc(2 << 20, 1));
  const stderr = await trial.refusal(['--copy-workspace', '--limit', 'diskMiB=1']);
  assert.match(stderr, /must fit in diskMiB=1/);
});

const onPath = (name) =>
  process.env.PATH.split(':').some((folder) => fs.existsSync(`${folder}/${name}`));
const page = 'data:text/html,<script>document.write(6 * 7)</script>';

const runtimes = [
  ['node', ['-p', 'Buffer.alloc(1e8, 42)[0]'], /^42\n$/],
  ['go', ['version'], /^go version /],
  ['chromium', ['--headless', '--no-sandbox', '--disable-gpu', '--dump-dom', page], /<body>42/],
];

for (const [program, args, expected] of runtimes) {
  const skip = !onPath(program) && `${program} is not installed`;
  test(`${program} runs under the default limits`, { skip }, async (t) => {
    const trial = new Trial(t);
    const result = await trial.run(trial.confined([], [program, ...args]));
    assert.match(result.stdout, expected, result.stderr);
    assert.equal(trial.records().at(-1).reason, 'exited');
  });
}
