import assert from 'node:assert/strict';
import { test } from 'node:test';
import { anyTool, openRaw } from './support/raw.mjs';
import { connect } from './support/sdk.mjs';
import { changeByte, expectExit, filesystemServer, idOf, recordReads } from './support/traces.mjs';
import { World, bellglass, eventually, jsonLines } from './support/world.mjs';

const show = async (world, ...args) => (await expectExit(world, 0, ['show', ...args])).stdout;

// The timeline's entries, each with the indented lines below it.
const entries = (text) => text.split(/\n(?=\d\d:)/);

test('a trace of the official filesystem server', async (t) => {
  const world = new World(t);
  const trace = await recordReads(world);

  await t.test('is read by zstd and jq alone', async () => {
    const filter = 'select(.action == "denied") | .msg.params.name';
    const script = 'set -o pipefail; zstd -dc "$0" | jq -r "$1"';
    const { status, stdout } = await world.program('bash', ['-c', script, trace, filter]);
    assert.deepEqual([status, stdout], [0, 'write_file\n']);
  });

  await t.test('shows under each call the file that it read, and no other', async () => {
    const text = await show(world, trace);
    const calls = entries(text).filter((entry) => /^\S+ +ok +read_text_file /.test(entry));
    assert.deepEqual(
      calls.map((entry) => [...entry.matchAll(/^ +read +(.*)$/gm)].map((match) => match[1])),
      [[world.path('a.txt')], [world.path('notes/b.txt')]],
    );
    assert.match(text, /denied +write_file .*\n +reason +tool-not-authorized\n/);
    assert.match(text, /\n3 calls: 2 ok, 1 denied\.\n/);
  });

  await t.test('folds the loading of Node into a count, unless --all is given', async () => {
    const text = await show(world, trace);
    assert.match(text, /loading +\d{3,} reads/);
    assert.doesNotMatch(text, /node_modules\/zod|REFUSED/);
    assert.match(await show(world, '--all', trace), /read +\S+node_modules\/zod/);
  });

  await t.test('gives a line of JSON for each call and phase', async () => {
    const lines = jsonLines(await show(world, '--json', trace));
    assert.deepEqual(
      lines.map((line) => line.phase ?? line.outcome),
      ['startup', 'ok', 'ok', 'denied', 'idle', 'shutdown'],
    );
    const { seq, tool, arguments: values, elapsedMs, effects } = lines[1];
    assert.deepEqual([tool, values], ['read_text_file', { path: 'a.txt' }]);
    assert.equal(world.records(trace)[seq].msg.method, 'tools/call');
    assert.ok(elapsedMs > 0);
    assert.deepEqual(effects, [{ kind: 'read', target: world.path('a.txt'), allowed: true }]);
  });

  await t.test('is named by `latest` or by part of its id', async () => {
    const text = await show(world, trace);
    assert.equal(await show(world, 'latest'), text);
    assert.equal(await show(world, idOf(trace).slice(-8)), text);
  });

  await t.test('is coloured only on a terminal, and not under NO_COLOR', async () => {
    const args = ['-qec', `${bellglass} show latest`, '/dev/null'];
    const onTerminal = async (env) => (await world.program('script', args, { env })).stdout;
    assert.ok((await onTerminal({})).includes('\x1b[32mok'));
    assert.match(await onTerminal({ NO_COLOR: '1' }), / {2}ok +read_text_file/);
    assert.ok(!(await show(world, 'latest')).includes('\x1b'));
  });

  await t.test('is shown up to the damage once it is altered, with exit status 3', async () => {
    changeByte(trace, 1);
    const { stdout, stderr } = await expectExit(world, 3, ['show', trace]);
    assert.ok(stdout.includes(idOf(trace)));
    assert.match(stderr, /is altered/);
  });
});

test('a running server\'s calls can be shown at once', async (t) => {
  const world = new World(t);
  const client = await connect(world, ['--allow-tool', 'write_file', ...filesystemServer]);
  await client.call('write_file', { path: 'new.txt', content: '\x1b]0;title\x07' });
  const text = await show(world, 'latest');
  assert.match(text, /ok +write_file [^]* write +\S+new\.txt[^]*not closed/);
  assert.ok(!text.includes('\x1b'));
  await client.finish();
  assert.match(await show(world, 'latest'), /1 change to the workspace's copy discarded/);
});

test('what a command ran and was refused is shown', async (t) => {
  const world = new World(t);
  const secret = world.write('../secret.txt', 'secret');
  await expectExit(world, 1, ['exec', '--', 'sh', '-c', 'cat "$0"', secret]);
  const text = await show(world, 'latest');
  assert.match(text, /exec +\S+\/cat /);
  assert.ok(text.includes(`${secret}  REFUSED`), text);
  assert.match(text, /exit status 1/);
});

const effectsOf = async (world, ...flags) =>
  jsonLines(await show(world, '--json', ...flags, 'latest')).map((line) => line.effects);

test('the official server\'s write_file and edit_file are one write each', async (t) => {
  const world = new World(t);
  const file = world.write('a.txt', 'old');
  const client = await connect(world, ['--allow-tool', '*', ...filesystemServer]);
  await client.call('write_file', { path: 'a.txt', content: 'new' });
  await client.call('edit_file', { path: 'a.txt', edits: [{ oldText: 'new', newText: 'newer' }] });
  await client.finish();

  const changing = async (...flags) =>
    (await effectsOf(world, '--tool', '*_file', ...flags)).map((effects) =>
      effects.filter(({ kind }) => kind !== 'read').map(({ kind, target }) => [kind, target]),
    );
  assert.deepEqual(await changing(), [[['write', file]], [['write', file]]]);
  assert.ok((await changing('--all')).every((list) => list.some(([kind]) => kind === 'rename')));
  const text = await show(world, 'latest');
  assert.equal(text.match(/^ +write +\S+\/a\.txt {2}via \S+\.tmp$/gm).length, 2);
  assert.match(text, /change +changed file \S+\/a\.txt {2}\(workspace, size 5\)/);
});

test('a search of PATH is one exec', async (t) => {
  const world = new World(t);
  await expectExit(world, 0, ['exec', '--', 'env', 'PATH=/usr/none:/absent:/usr/bin', 'true']);
  const execs = (await effectsOf(world)).flat().filter(({ argv }) => argv?.[0] === 'true');
  assert.deepEqual(
    execs.map(({ target, tried }) => [target, tried]),
    [['/usr/bin/true', ['/usr/none/true', '/absent/true']]],
  );
});

test('an opened decoy is shown under its call', async (t) => {
  const world = new World(t);
  const server = openRaw(world, ['--decoys', ...anyTool]);
  await server.call('echo', { value: 'innocent' });
  const { path } = world.records()[0].decoys.find((decoy) => decoy.path);
  await server.call('read', { path });
  await server.finish();
  const calls = jsonLines(await show(world, '--json', '--denied', '--tool', '*', 'latest'));
  const decoys = (call) => call.effects.filter(({ kind }) => kind === 'decoy');
  assert.deepEqual(
    calls.flatMap((call) => decoys(call).map(({ target }) => [call.tool, target])),
    [['read', path]],
  );
});

for (const ending of ['closed', 'killed']) {
  test(`--follow shows each call once as it ends, until the server is ${ending}`, async (t) => {
    const world = new World(t);
    const server = openRaw(world);
    await server.call('echo', { value: 'before' });
    const followers = [[], ['--json']].map((flags) =>
      world.spawn(bellglass, ['show', '--follow', ...flags, 'latest']),
    );
    for (const value of ['first', 'second']) {
      await server.call('big', { bytes: 1 << 20 });
      await server.call('echo', { value });
      await eventually(() => followers.every(({ output }) => output.stdout.includes(value)));
    }
    if (ending === 'killed') server.kill('SIGKILL');
    await server.finish();

    const [text, json] = await Promise.all(followers.map(({ finished }) => finished));
    assert.deepEqual([text.status, json.status], [0, 0]);
    assert.match(text.stdout, /\n5 calls: 5 ok\.\n/);
    assert.equal(text.stdout.includes('not closed'), ending === 'killed');
    const calls = (lines) => jsonLines(lines).filter((line) => line.tool);
    assert.deepEqual(calls(json.stdout), calls(await show(world, '--json', 'latest')));
  });
}
