// However bellglass is started and ended, nothing of the sandbox outlives it.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Trial, afterMounting, descendants } from './support/containment.mjs';
import { expectExit } from './support/traces.mjs';
import { bellglass, eventually, fixture, isRoot, seededRandom, stage } from './support/world.mjs';

const KILLS = 200;
const stubborn = (...flags) => [bellglass, 'run', ...flags, '--', fixture('stubborn')];

const settled = (child) =>
  eventually(() => ['server', 'daemon'].every((it) => child.output.stderr.includes(`${it} runs`)));

function isAlive({ pid }) {
  try {
    return !/^State:\t[ZX]/m.test(fs.readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}

test('the stubborn server outlives SIGTERM and the end of its input', async (t) => {
  // Its own PID namespace takes the daemon away at the end.
  const asUser = isRoot ? [] : ['--user', '--map-current-user'];
  const host = ['unshare', ...asUser, '--pid', '--kill-child'];
  const trial = new Trial(t, 'stubborn', host);
  const child = trial.start([trial.fixture]);
  child.stdin.end();
  await settled(child);
  process.kill(Number(descendants(child.pid)[0].pid), 'SIGTERM');
  await eventually(() => child.output.stderr.includes('server ignores SIGTERM'));
  assert.equal(descendants(child.pid).filter(isAlive).length, 2);
});

// New PID and mount namespaces, where the temporary folders hold only what the test needs. So
// whatever else is there at the end is bellglass's, and goes with them.
function isolation(needed) {
  const binds = needed.map((it) => `mkdir /var${it}; mount --bind ${it} /var${it}`).join('; ');
  const empty = 'mount -t tmpfs none /var/tmp; mount -t tmpfs none /dev/shm';
  const [, ...rest] = afterMounting(`${empty}; ${binds}; mount --rbind /var/tmp /tmp`);
  return ['unshare', '--pid', '--kill-child', '--mount-proc', ...rest];
}

const traceFiles = (trial) =>
  trial.list(trial.traceFolder).filter((name) => !name.startsWith('bellglass-ledger.'));

test(`${KILLS} SIGKILLs at random times leave only traces and journals`, async (t) => {
  const trial = new Trial(t);
  trial.write('file', 'original');
  trial.write('../live/.git/config', 'original');
  const random = seededRandom(2026);
  // Half fall in the first 20 ms. Every tenth waits until the daemon runs, however slow the host.
  const delays = Array.from({ length: KILLS }, (_, i) =>
    i % 10 === 9 ? 'settled' : (random() * (i % 2 ? 0.08 : 0.02)).toFixed(4),
  );
  const script = `
    cp /proc/self/mountinfo ../mounts-before
    for delay in ${delays.join(' ')}; do
      : >../log
      "$@" </dev/null >/dev/null 2>../log &
      if [ $delay != settled ]; then sleep $delay; fi
      while [ $delay = settled ] && ! grep -q 'daemon runs' ../log; do
        kill -0 $! || { cat ../log; exit 1; }
      done
      kill -KILL $!
      wait $!
      echo $?
    done 2>/dev/null
    cmp /proc/self/mountinfo ../mounts-before
    find /tmp /dev/shm -mindepth 1 -maxdepth 1 ! -name 'bellglass-coverage-*' >../leftovers
    echo done
    exec cat`;
  const needed = [stage, trial.root];
  const command = stubborn('--write', '../live');
  const child = trial.start([...isolation(needed), 'sh', '-c', script, 'sh', ...command]);
  while (!child.output.stdout.endsWith('done\n') && child.exitCode === null) await sleep(50);

  assert.equal(child.output.stdout, `${'137\n'.repeat(KILLS)}done\n`, child.output.stderr);
  const survivors = () => descendants(child.pid).filter(isAlive);
  await eventually(() => survivors().length === 1, 'only the shell is left');
  assert.deepEqual(trial.read('../leftovers').trim().split('\n').sort(), needed.sort());
  assert.deepEqual([trial.list(), trial.list('../live')], [['file'], ['.git', '.git/config']]);
  const files = traceFiles(trial);
  assert.ok(files.length >= KILLS / 10);
  for (const file of files) assert.match(file, /^\w+-\w+\.jsonl\.zst(\.journal)?$/);

  await expectExit(trial, 0, ['prune', '--recover']);
  const { stdout } = await expectExit(trial, 4, ['verify', trial.traceFolder]);
  assert.match(stdout, /(\d+) traces: \1 recovered\./);
});

for (const victim of ['bellglass-super', 'bellglass-net']) {
  test(`the sandbox ends when ${victim} is killed`, async (t) => {
    const trial = new Trial(t);
    const child = trial.start(stubborn());
    await settled(child);
    const processes = descendants(child.pid);
    process.kill(Number(processes.find(({ name }) => name === victim).pid), 'SIGKILL');
    assert.equal((await child.finished).status, 125);
    await eventually(() => !processes.some(isAlive));
    assert.equal(trial.records().at(-1).reason, 'failed');
  });
}

// A client closes stdin, sends SIGTERM 2 s later, and SIGKILL 2 s after that. Neither test sends
// the later signals: bellglass must end without them.
const endings = [
  ['the end of its input', (child) => child.stdin.end(), 'client-closed'],
  ['SIGTERM', (child) => child.kill('SIGTERM'), 'signal'],
];

for (const [name, end, reason] of endings) {
  test(`bellglass ends a stubborn server by itself after ${name}`, async (t) => {
    const trial = new Trial(t);
    const child = trial.start(stubborn());
    await settled(child);
    const processes = descendants(child.pid);
    end(child);
    const result = await child.finished;

    assert.deepEqual([result.status, result.signal], [137, null]);
    assert.match(result.stderr, /server ignores SIGTERM/);
    assert.deepEqual(processes.filter(isAlive), []);
    assert.equal(trial.records().at(-1).reason, reason);
    assert.equal(traceFiles(trial).length, 1, 'the journal is gone');
  });
}

test('a client may launch it from a short-lived thread', async (t) => {
  const trial = new Trial(t);
  const child = spawn(fixture('launcher'), ['from-thread', ...trial.confined([], ['cat'])], {
    cwd: trial.project,
    env: trial.env,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  });
  t.after(() => child.stdin.end());
  const closed = once(child, 'close');
  const echo = async (text) => {
    child.stdin.write(text);
    assert.equal(String(await Promise.race([once(child.stdout, 'data'), closed])), text);
  };

  await echo('before');
  child.stdio[3].end('\n');
  assert.equal(String(await once(child.stderr, 'data')), 'the thread has gone\n');
  await echo('after');
  child.stdin.end();
  assert.deepEqual(await closed, [0, null]);
});

test('a client may launch it with SIGCHLD ignored', async (t) => {
  const trial = new Trial(t, 'try-files', [fixture('launcher'), 'ignoring-children']);
  const report = ['grep', 'SigIgn', '/proc/self/status'];
  const ignoresChildren = ({ stdout }) => (BigInt(`0x${stdout.split('\t')[1]}`) >> 16n) % 2n === 1n;
  assert.ok(ignoresChildren(await trial.run(['/usr/bin/env', ...report])));
  assert.ok(!ignoresChildren(await trial.run(trial.confined([], report))));

  assert.equal((await trial.run(trial.confined([], ['sh', '-c', 'exit 7']))).status, 7);
  assert.equal(trial.records().at(-1).code, 7);
});
