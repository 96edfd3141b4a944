// What bellglass will not start, or call a success, and the reason that it gives.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Trial, hasLandlock, hinder } from './support/containment.mjs';

const noLandlock = !hasLandlock(2) && 'this kernel has no Landlock';

const failingProtections = [
  ['failing-ruleset', /cannot make a Landlock ruleset/, noLandlock],
  ['failing-landlock', /cannot apply Landlock/, noLandlock],
  ['taken-listener', /cannot install the seccomp filter[^]*Another seccomp supervisor/],
  ['no-listener', /cannot install the seccomp filter[^]*a kernel with seccomp notifications/],
  ['no-own-filter', /cannot load bellglass's own seccomp filter/],
  ['no-capset', /cannot drop capabilities/],
  ['no-core-limit', /cannot set the sandbox's limits/],
  ['no-bind', /cannot listen on 127\.0\.0\.53:53 inside the sandbox/],
  ['no-watches', /cannot watch the decoy[^]*max_user_watches/],
];

for (const [hindrance, reason, skip] of failingProtections) {
  test(`nothing starts with ${hindrance}`, { skip }, async (t) => {
    const trial = new Trial(t, 'try-files', hinder(hindrance));
    assert.match(await trial.refusal(['--decoys']), reason);
  });
}

test('a grant that would open a way out is refused', async (t) => {
  const trial = new Trial(t);
  trial.write('../file', '');
  await trial.program('mkfifo', ['../fifo']);
  for (const flag of ['--read', '--write', '--state']) {
    assert.match(await trial.refusal([flag, '../fifo']), /neither a file nor a folder/);
  }
  assert.match(await trial.refusal(['--state', '..']), /cannot be the server's private HOME/);
  assert.match(await trial.refusal(['--state', '../file']), /ot a (folder|directory)/);
});

test('a command that cannot run in the sandbox is named with the remedy', async (t) => {
  const trial = new Trial(t);
  const script = trial.write('server.sh', '#!/bin/sh\n', 0o755);
  const cases = [
    [['--hide', script, '--', script], /is itself hidden[^]*--read/],
    [['--', 'https://server.invalid/mcp'], /reached by URL are not supported/],
    [['--label', 'bare', '--', script], /is not a label[^]*KEY=VALUE/],
    [['--bridge', '1', '--', script], /not the descriptor of a packet socket/],
    [['--patch', script, '--', script], /is no folder/],
    [[], /there is no command to run/],
  ];
  for (const [words, reason] of cases) {
    const { status, stderr } = await trial.bellglass(['exec', ...words]);
    assert.equal(status, 125, stderr);
    assert.match(stderr, reason);
  }
});

test('a file that cannot be kept fails the run', async (t) => {
  const trial = new Trial(t);
  const keeping = (size) => {
    const flags = ['--limit', 'diskMiB=2', '--keep-workspace', `../kept-${size}`];
    return trial.run(trial.confined(flags, ['truncate', '-s', size, 'sparse']));
  };
  assert.equal((await keeping('1M')).status, 0);
  const { status, stderr } = await keeping('4M');
  assert.equal(status, 125);
  assert.match(stderr, /cannot keep .*sparse[^]*must fit in diskMiB/);
});

test('a command that exits with 0 when its time is up has not succeeded', async (t) => {
  const trial = new Trial(t);
  const command = ['sh', '-c', 'trap "exit 0" TERM; sleep 60 & wait'];
  const { status } = await trial.run(trial.confined(['--max-session-ms', '300'], command));
  assert.equal(status, 143);
});
