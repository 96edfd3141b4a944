import assert from 'node:assert/strict';
import { test } from 'node:test';
import { copyGrader, expectExit, filesystemServer, recordGrade } from './support/traces.mjs';
import { World, fixture, jsonLines, official } from './support/world.mjs';

const call = (world, status, ...args) => expectExit(world, status, ['call', ...args]);
const everyTool = ['--allow-tool', '*'];
const eras = (habit) => ['--', 'node', fixture('eras.mjs'), habit];

const methodsSent = (world) =>
  world
    .records()
    .filter((record) => record.from === 'client' && record.msg?.method)
    .map((record) => record.msg.method);

test('the official filesystem server is called after a fallback to initialize', async (t) => {
  const world = new World(t);
  world.write('a.txt', 'one\ntwo\x1b[2J');
  const read = 'read_text_file={"path": "a.txt"}';
  const { stdout } = await call(world, 0, ...everyTool, read, ...filesystemServer);
  assert.equal(stdout, 'read_text_file: ok\n  one\n  two\\x1b[2J\n');
  assert.deepEqual(
    methodsSent(world).filter((method) => method !== 'notifications/cancelled'),
    ['server/discover', 'initialize', 'notifications/initialized', 'tools/call'],
  );
});

test('with no tool named, those that the policy allows are listed', async (t) => {
  const server = ['--', 'node', official('memory')];
  const { stdout } = await call(new World(t), 0, '--json', '--allow-tool', 'create_*', ...server);
  const names = jsonLines(stdout).map((tool) => tool.name);
  assert.deepEqual(names, ['create_entities', 'create_relations']);
});

test('each call to the official everything server has its own outcome', async (t) => {
  const flags = ['--json', '--allow-tool', 'echo', '--allow-tool', 'get-sum'];
  const calls = ['get-env', 'get-sum={"a": "x"}', 'echo={"message": "é=1"}'];
  const server = ['--', 'node', official('everything'), 'stdio'];
  const lines = jsonLines((await call(new World(t), 1, ...flags, ...calls, ...server)).stdout);
  assert.deepEqual(lines.map((line) => line.outcome), ['denied', 'error', 'ok']);
  assert.equal(lines[2].response.result.content[0].text, 'Echo: é=1');
});

test('a server of 2026 gets no handshake, and the version with each request', async (t) => {
  const world = new World(t);
  copyGrader(world);
  await recordGrade(world);
  assert.deepEqual(methodsSent(world), ['server/discover', 'tools/call']);
  const { params } = world.records().find((record) => record.msg?.method === 'tools/call').msg;
  assert.equal(params._meta['io.modelcontextprotocol/protocolVersion'], '2026-07-28');
});

for (const [habit, starts] of Object.entries({ 'odd-error': 1, silent: 1, dies: 2 })) {
  test(`a server that meets the probe badly is still called: ${habit}`, async (t) => {
    const world = new World(t);
    const { stdout } = await call(world, 0, ...everyTool, 'work', ...eras(habit));
    assert.equal(stdout, 'work: ok\n  done\n');
    assert.equal(world.traces().length, starts);
    await expectExit(world, 0, ['verify', world.traceFolder]);
  });
}

test('cursors are followed past an emptied page, but not for ever', async (t) => {
  const world = new World(t);
  const allowed = ['--allow-tool', 'tool0', '--allow-tool', 'tool2'];
  const { stdout } = await call(world, 0, ...allowed, ...eras('plain'));
  assert.deepEqual(stdout.match(/\w+/g), ['tool0', 'tool2']);
  assert.match((await call(world, 12, ...allowed, ...eras('endless'))).stderr, /past 1000 pages/);
});

test('calls after the server has ended are not called ok', async (t) => {
  const args = ['--json', ...everyTool, 'crash', 'work', ...eras('plain')];
  const [crash, after] = jsonLines((await call(new World(t), 1, ...args)).stdout);
  assert.equal(crash.response.error.data.reason, 'server-exited');
  assert.notEqual(after.outcome, 'ok');
});

test('a server that cannot be used exits 12 with the cause', async (t) => {
  const world = new World(t);
  const examples = [
    [eras('unwilling'), /initialize failed: Not here/],
    [['--', 'true'], /ended before it answered initialize/],
    [['--', 'no-such-program'], /could not start \(exit status 127\)/],
  ];
  for (const [server, cause] of examples) {
    assert.match((await call(world, 12, ...server)).stderr, cause);
  }
});

test('a bad call or a bad policy starts no server', async (t) => {
  const world = new World(t);
  world.write('bad.json', '{"tool": []}');
  assert.match((await call(world, 64, 'work={a}', ...eras('plain'))).stderr, /expected a key/);
  const { stderr } = await call(world, 10, '--policy', 'bad.json', ...eras('plain'));
  assert.match(stderr, /bad\.json:1:2: unknown key "tool"/);
  assert.deepEqual(world.traces(), []);
});
