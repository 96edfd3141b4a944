// The trace when things go wrong: kills, a full disk, a full trace, and floods.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { anyTool, openRaw, puppet, reasonOf, request } from './support/raw.mjs';
import { expectExit } from './support/traces.mjs';
import { World, bellglass, eventually, jsonLines } from './support/world.mjs';

const noise = (bytes) => randomBytes(bytes / 2).toString('hex');

// It notes each call on the host before it answers. A shell starts faster than Node.
const witness = `
  while read -r line; do
    id=\${line#*'"id":'}; id=\${id%%,*}
    echo "$id" >>received
    echo '{"jsonrpc":"2.0","id":'"$id"',"result":{"content":[]}}'
  done`;

function descendantsOf(pid) {
  const children = fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8');
  return (children.match(/\d+/g) ?? []).flatMap((child) => [+child, ...descendantsOf(child)]);
}

async function killDuringCalls(world, delay) {
  world.write('received', '');
  const run = openRaw(world, [...anyTool, '--write', '.', '--', 'sh', '-c', witness]);
  let calls = 0;
  const send = () => run.stdin.write(request(calls++, 't', { pad: noise(200) }));
  run.stdout.on('data', () => [send(), send()]);
  send();
  await once(run.stdout, 'data');
  const processes = [run.pid, ...descendantsOf(run.pid)];
  await new Promise((resolve) => setTimeout(resolve, delay));
  for (const pid of processes) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch (error) {
      assert.equal(error.code, 'ESRCH');
    }
  }
  await run.finished;
  return { received: jsonLines(world.read('received')), answered: run.replies() };
}

test('after 200 random kills, every message that was received is still shown', async (t) => {
  const world = new World(t);
  for (let round = 0, seed = 1; round < 200; round++) {
    seed = (seed * 48271) % 2147483647;
    const { received, answered } = await killDuringCalls(world, seed % 40);
    const [shown] = await Promise.all([
      world.bellglass(['show', 'latest', '--json']),
      expectExit(world, 4, ['verify', 'latest']),
    ]);
    const outcomes = new Map(jsonLines(shown.stdout).map((call) => [call.id, call.outcome]));
    assert.ok(received.length > 0 && answered.length > 0);
    assert.deepEqual(
      received.filter((id) => !outcomes.has(id)),
      [],
    );
    assert.deepEqual(
      answered.filter(({ id }) => outcomes.get(id) !== 'ok'),
      [],
    );
    fs.rmSync(world.traceFolder, { recursive: true });
  }
});

test('a record is in the synced file without any further traffic', async (t) => {
  const world = new World(t);
  const run = openRaw(world);
  await run.call('echo', { value: 'quiet afterwards' });
  await eventually(() => world.records().some((record) => record.msg?.result));
  await run.finish();
});

// Calls until the proxy refuses, with one call held open from the start.
async function fill(world, run) {
  const held = run.call('hold');
  const answered = [];
  for (let call = 0; call < 400 && !run.replies().some(reasonOf); call++) {
    const reply = await Promise.race([
      run.call('write', { path: 'last', value: `${call} ${noise(100000)}` }),
      run.finished,
    ]);
    if (reply.result) answered.push(call);
  }
  assert.equal(reasonOf(await held), 'trace-failed');
  const { status, stderr } = await run.finished;
  assert.equal(status, 125);

  const calls = jsonLines(
    (await world.bellglass(['show', world.traces().at(-1), '--json'])).stdout,
  );
  const recorded = calls.filter((call) => call.tool === 'write' && call.outcome !== 'denied');
  assert.ok(answered.length > 0 && recorded.length >= answered.length);
  assert.ok(
    parseInt(world.read('last') || '0') < recorded.length,
    'the server got an unrecorded call',
  );
  return stderr;
}

test('at traceMiB nothing more is forwarded, and the trace is closed', async (t) => {
  const world = new World(t);
  const run = openRaw(world, [...anyTool, '--write', '.', '--limit', 'traceMiB=1']);
  assert.match(await fill(world, run), /traceMiB=1\n.*--limit traceMiB=N/);
  assert.equal(world.records().at(-1).reason, 'trace-failed');
  await expectExit(world, 0, ['verify', 'latest']);
});

test('on a full disk nothing more is forwarded, and nothing received is lost', async (t) => {
  const world = new World(t);
  fs.mkdirSync(world.traceFolder, { recursive: true });
  const copy = path.join(world.root, 'copy');
  const script = `
    mount -t tmpfs -o size=6m small "$0" || exit 77
    ${process.getuid() ? 'setpriv --inh-caps=-all --ambient-caps=-all' : ''} "$@"
    status=$?; cp -r "$0" '${copy}'; exit $status`;
  const own = process.getuid() ? ['--user', '--map-current-user', '--keep-caps'] : [];
  const command = [bellglass, 'run', ...anyTool, '--write', '.', ...puppet];
  const run = openRaw(world, [], {
    through: ['unshare', ...own, '--mount', 'sh', '-c', script, world.traceFolder, ...command],
  });
  run.finished = run.finished.then((result) => {
    fs.cpSync(copy, world.traceFolder, { recursive: true });
    return result;
  });
  assert.match(await fill(world, run), /No space left on device/);
  await expectExit(world, 4, ['verify', 'latest']);
});

test('floods of syscalls and stderr cost neither messages nor memory', async (t) => {
  const world = new World(t);
  const flood = `
    head -c 300000000 /dev/zero | tr '\\0' x >&2 &
    i=0; while [ $((i += 1)) -le 50000 ]; do true </nowhere/$i; done 2>/dev/null &
    read -r first; echo '{"jsonrpc":"2.0","id":"call-0","result":{}}'
    wait; read -r second; echo '{"jsonrpc":"2.0","id":"call-1","result":{}}'; read -r end`;
  const run = openRaw(world, [...anyTool, '--max-elapsed-ms', '600000', '--', 'sh', '-c', flood]);
  run.stderr.destroy();
  await run.call('first');
  await run.call('second');
  const peakKib = +fs.readFileSync(`/proc/${run.pid}/status`, 'utf8').match(/VmHWM:\s*(\d+)/)[1];
  assert.ok(peakKib < 48 * 1024, `${peakKib} KiB`);
  await run.finish();
  const calls = jsonLines((await world.bellglass(['show', 'latest', '--json'])).stdout);
  assert.deepEqual(
    calls.flatMap((call) => call.outcome ?? []),
    ['ok', 'ok'],
  );
});
