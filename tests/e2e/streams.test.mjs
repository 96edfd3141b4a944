// The proxy as a process: full pipes, huge lines, floods, and every way for a run to end.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { anyTool, openRaw, puppet, reasonOf, request } from './support/raw.mjs';
import { expectExit } from './support/traces.mjs';
import { World, bellglass, eventually, jsonLines } from './support/world.mjs';

const MIB = 1 << 20;

test('a 16 MiB reply, a huge integer and a split character arrive intact', async (t) => {
  const run = openRaw(new World(t));
  assert.ok((await run.text('big', { bytes: 16 * MIB })) === 'é'.repeat(8 * MIB));

  const line = Buffer.from(
    request(1, 'received', { n: 0, s: '€' }).replace(':0', ':9007199254740993'),
  );
  const middle = line.indexOf('€') + 1;
  await new Promise((resolve) => run.stdin.write(line.subarray(0, middle), resolve));
  run.stdin.write(line.subarray(middle));
  assert.equal(JSON.parse((await run.reply(1)).result.content[0].text)[1], line.toString().trim());
});

test('a message past messageMiB gets an error, and the next call works', async (t) => {
  const run = openRaw(new World(t), [...anyTool, '--limit', 'messageMiB=1']);
  assert.equal(reasonOf(await run.call('big', { bytes: 4 * MIB })), 'message-too-large');
  assert.equal(
    reasonOf(await run.call('echo', { value: 'x'.repeat(4 * MIB) })),
    'message-too-large',
  );
  assert.equal(await run.text('echo', { value: 'fine' }), 'fine');
});

test('a banner and unread floods of stderr are recorded and break nothing', async (t) => {
  const world = new World(t);
  const run = openRaw(world);
  run.stderr.pause();
  await run.call('print', { value: 'Server ready' });
  await run.call('log', { value: 'x'.repeat(1024), times: 8192 });
  assert.equal(run.replies().length, 2);
  run.stderr.resume();
  await run.finish();

  const records = world.records();
  assert.equal(records.find((record) => record.type === 'noise').text, 'Server ready');
  const logged = records.filter((record) => record.type === 'stderr');
  assert.equal(logged.map((record) => record.text).join('').length, 8 * MIB);
});

test("a server's stderr cannot act on a terminal", async (t) => {
  const run = openRaw(new World(t));
  await run.call('log', { value: '\x1b]0;title\x07\n' });
  assert.ok((await run.finish()).stderr.includes('\\x1b]0;title\\x07\n'));
});

test('10,000 calls in flight are all answered, although stdin closes at once', async (t) => {
  const world = new World(t);
  const input = Array.from({ length: 10000 }, (_, id) => request(id, 'sleep', { ms: 200 })).join(
    '',
  );
  const { stdout } = await expectExit(world, 0, ['run', ...anyTool, ...puppet], { input });
  const answered = jsonLines(stdout).filter((reply) => reply.result && !reasonOf(reply));
  assert.equal(new Set(answered.map((reply) => reply.id)).size, 10000);
  assert.equal(world.records().at(-1).reason, 'client-closed');
});

test('a server that has stopped reading holds no call past its bound', async (t) => {
  const run = openRaw(new World(t), [...anyTool, '--max-elapsed-ms', '1000']);
  await run.call('deafen');
  const calls = Array.from({ length: 24 }, () => run.call('echo', { value: 'x'.repeat(MIB) }));
  const reasons = new Set((await Promise.all(calls)).map(reasonOf));
  assert.deepEqual(reasons, new Set(['timeout', 'server-not-reading']));
});

test('a server that reads a little now and then holds no call past its bound', async (t) => {
  const script = `read -r call; echo '{"jsonrpc":"2.0","id":"call-0","result":{}}'
    while [ "$(head -c 4096 | wc -c)" = 4096 ]; do sleep 0.1; done`;
  const flags = [...anyTool, '--max-elapsed-ms', '1000'];
  const run = openRaw(new World(t), [...flags, '--', 'sh', '-c', script]);
  await run.call('first');
  const calls = [run.call('big', { value: 'x'.repeat(40 * MIB) })];
  calls.push(run.call('next', { value: 'x'.repeat(MIB) }));
  assert.deepEqual((await Promise.all(calls)).map(reasonOf), ['timeout', 'server-not-reading']);
});

test('a client that stops reading costs no memory, and loses nothing', async (t) => {
  const script = `read -r call; yes '{"jsonrpc":"2.0","method":"notifications/message"}' |
    head -n 2000000; echo '{"jsonrpc":"2.0","id":1,"result":{}}'; read -r end`;
  const world = new World(t);
  const flags = [...anyTool, '--max-startup-ms', '600000'];
  const run = openRaw(world, [...flags, '--', 'sh', '-c', script]);
  run.stdout.removeAllListeners('data').pause();
  run.stdin.write(request(1, 'flood'));
  const counter = (file, name) =>
    +fs.readFileSync(`/proc/${run.pid}/${file}`, 'utf8').match(`${name}:\\s*(\\d+)`)[1];
  await eventually(() => counter('io', 'rchar') > 16 * MIB);

  let [lines, last] = [0, ''];
  run.stdout.on('data', (text) => ([lines, last] = [lines + text.split('\n').length - 1, text]));
  run.stdout.resume();
  await eventually(() => last.endsWith('"result":{}}\n'));
  assert.ok(counter('status', 'VmHWM') < 64 * 1024);
  assert.equal(lines, 2000001);
  await run.finish();
});

test("a server's exit fails its calls and becomes the status", async (t) => {
  const run = openRaw(new World(t));
  await run.call('echo');
  const [held, exit] = await Promise.all([run.call('hold'), run.call('exit', { status: 7 })]);
  assert.deepEqual([held.error.code, reasonOf(exit)], [-31001, 'server-exited']);
  assert.equal((await run.finished).status, 7);
});

test('a client that goes away ends the run in good order', async (t) => {
  const world = new World(t);
  const run = openRaw(world);
  await run.call('echo');
  run.stdout.destroy();
  run.stdin.write(request(1, 'echo'));
  await run.finished;
  assert.equal(world.records().at(-1).reason, 'client-closed');
});

test('SIGTERM reaches the server, and the trace is closed', async (t) => {
  const world = new World(t);
  const run = openRaw(world);
  await run.call('echo');
  run.kill('SIGTERM');
  assert.equal((await run.finished).status, 143);
  const end = world.records().at(-1);
  assert.deepEqual([end.reason, end.signal], ['signal', 15]);
});

for (const [flag, reason] of [
  ['--max-startup-ms', 'startup-timeout'],
  ['--max-session-ms', 'session-timeout'],
]) {
  test(`${flag} stops a silent server and names itself`, async (t) => {
    const world = new World(t);
    const run = openRaw(world, [...anyTool, flag, '500', '--', 'sleep', '60']);
    assert.equal(reasonOf(await run.call('echo')), 'timeout');
    const { status, stderr } = await run.finished;
    assert.deepEqual([status, world.records().at(-1).reason], [143, reason]);
    assert.ok(stderr.includes(flag), stderr);
  });
}

test('exec passes bytes and the status through, and a closed pipe too', async (t) => {
  const world = new World(t);
  const input = `\x1b\0${'x'.repeat(8 * MIB)}`;
  const script = ['exec', '--quiet', '--', 'sh', '-c', 'cat; echo oops >&2; exit 9'];
  const { stdout, stderr } = await expectExit(world, 9, script, { input });
  assert.ok(stdout === input);
  assert.equal(stderr, 'oops\n');

  const endless = world.spawn(bellglass, ['exec', '--', 'head', '-c', '1G', '/dev/zero']);
  await eventually(() => endless.output.stdout);
  endless.stdout.destroy();
  assert.equal((await endless.finished).status, 141);
});

test('output that cannot be written is a failure', async (t) => {
  const script = ['-c', '"$0" exec -- echo lost >/dev/full', bellglass];
  const { status, stderr } = await new World(t).program('sh', script);
  assert.equal(status, 125);
  assert.match(stderr, /cannot write the command's output: No space left/);
});
