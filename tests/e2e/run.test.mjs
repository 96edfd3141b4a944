// The main job, with the official client and the official servers.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import { CreateMessageRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { anyTool, puppet, request } from './support/raw.mjs';
import { connect } from './support/sdk.mjs';
import { expectExit, filesystemServer } from './support/traces.mjs';
import { World, official } from './support/world.mjs';

const allow = (...tools) => tools.flatMap((tool) => ['--allow-tool', tool]);
const names = (items) => items.map((item) => item.name).sort();
const everything = ['--', 'node', official('everything'), 'stdio'];

test('the allowed tools are listed and work, and the others are hidden and denied', async (t) => {
  const world = new World(t);
  world.write('a.txt', 'alpha');
  const flags = [...allow('list_directory', 'read_text_file'), '--write', '.'];
  const client = await connect(world, [...flags, ...filesystemServer]);

  assert.deepEqual(names((await client.listTools()).tools), ['list_directory', 'read_text_file']);
  assert.equal(await client.text('list_directory', { path: '.' }), '[FILE] a.txt');
  assert.equal(await client.text('read_text_file', { path: 'a.txt' }), 'alpha');
  await assert.rejects(client.call('write_file', { path: 'a.txt', content: 'changed' }), {
    code: -32602,
    data: { reason: 'tool-not-authorized' },
  });

  const stderr = await client.finish();
  assert.match(stderr, /hid \d+ tools: .*write_file.*\n.*--allow-tool /);
  assert.equal(world.read('a.txt'), 'alpha');
  const [denied] = world.records().filter((record) => record.action === 'denied');
  assert.equal(denied.msg.params.name, 'write_file');
});

test('the server receives no byte of a denied call', async (t) => {
  const client = await connect(new World(t), [...allow('received', 'echo'), ...puppet]);
  await client.call('echo', { value: 'passed' });
  await assert.rejects(client.call('write', { path: 'x', value: 'stopped' }));
  const received = await client.text('received');
  assert.match(received, /passed/);
  assert.doesNotMatch(received, /stopped/);
});

test('with no tool allowed, stderr says so and names the hidden ones once', async (t) => {
  const client = await connect(new World(t), filesystemServer);
  assert.deepEqual((await client.listTools()).tools, []);
  await client.listTools();
  const stderr = await client.finish();
  assert.match(stderr, /no tool is allowed/);
  assert.equal(stderr.match(/hid \d+ tools: .*read_text_file/g).length, 1);
});

test('an allowed write changes the copy, and only --write changes the real folder', async (t) => {
  const world = new World(t);
  world.write('a.txt', 'alpha');
  const change = async (flags) => {
    const client = await connect(world, [...anyTool, ...flags, ...filesystemServer]);
    await client.call('write_file', { path: 'a.txt', content: 'changed' });
    assert.equal(await client.text('read_text_file', { path: 'a.txt' }), 'changed');
    return client.finish();
  };

  for (const flags of [[], ['--copy-workspace']]) {
    const stderr = await change(flags);
    assert.match(stderr, /discarded 1 change .*a\.txt\n/);
    assert.ok(stderr.includes(`--write ${world.project}`), stderr);
    assert.deepEqual([fs.readdirSync(world.project), world.read('a.txt')], [['a.txt'], 'alpha']);
  }
  assert.doesNotMatch(await change(['--write', '.']), /discarded/);
  assert.equal(world.read('a.txt'), 'changed');
});

test("the server cannot read the user's home, see a variable or reach a listener", async (t) => {
  const world = new World(t);
  const listener = net.createServer((socket) => socket.on('error', () => {}).end('heard'));
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  t.after(() => listener.close());
  const env = { UNLISTED: 'unlisted', LISTED: 'listed' };
  const attempts = [
    ['read', { path: world.write('../diary.txt', 'dear') }, 'dear', 'ENOENT'],
    ['variable', { name: 'UNLISTED' }, 'unlisted', 'undefined'],
    ['variable', { name: 'LISTED' }, 'listed', 'listed'],
    ['connect', { port: listener.address().port }, 'heard', 'ECONNREFUSED'],
  ];

  const client = await connect(world, [...anyTool, '--env', 'LISTED', ...puppet], { env });
  for (const [tool, values, unconfined, confined] of attempts) {
    const bare = world.spawn('node', puppet.slice(2), { env });
    bare.stdin.write(request(1, tool, values));
    const [line] = await once(bare.stdout, 'data');
    assert.equal(JSON.parse(line).result.content[0].text, unconfined);
    assert.equal(await client.text(tool, values), confined);
  }
  await client.finish();
  const refused = world.records().filter((record) => record.allowed === false);
  const targets = refused.map((record) => record.target);
  assert.ok(targets.includes(attempts[0][1].path), targets);
  assert.ok(targets.includes(`127.0.0.1:${attempts[3][1].port}`), targets);
});

test('a call past its bound is answered, its late reply dropped, and the next works', async (t) => {
  const world = new World(t);
  const policy = world.write('policy.json', { tools: ['*', { name: 'hold', maxElapsedMs: 100 }] });
  const client = await connect(world, ['--policy', policy, ...puppet]);
  const errors = [];
  client.onerror = (error) => errors.push(error);

  const held = await client.call('hold');
  assert.deepEqual([held.isError, held._meta], [true, { 'bellglass/reason': 'timeout' }]);
  assert.match(held.content[0].text, /effect is unknown/);
  await client.call('release');
  assert.match(await client.text('received'), /notifications\/cancelled/);
  await client.finish();

  assert.deepEqual(errors, []);
  const [late] = world.records().filter((record) => record.reason === 'late-reply');
  assert.deepEqual([late.action, late.msg.result.content[0].text], ['dropped', 'late']);
});

test('the memory server keeps its graph for the length of a run', async (t) => {
  const flags = [...anyTool, '--env', 'MEMORY_FILE_PATH=/tmp/graph.jsonl'];
  const client = await connect(new World(t), [...flags, '--', 'node', official('memory')]);
  const entities = [{ name: 'glass', entityType: 'thing', observations: ['clear'] }];
  await client.call('create_entities', { entities });
  assert.deepEqual((await client.call('read_graph')).structuredContent.entities, entities);
});

test('resources, prompts and sampling are closed until the policy opens them', async (t) => {
  const world = new World(t);
  const sampled = { role: 'assistant', model: 'm', content: { type: 'text', text: 'sampled' } };
  const options = {
    capabilities: { sampling: {} },
    setup: (client) => client.setRequestHandler(CreateMessageRequestSchema, () => sampled),
  };
  const flags = [
    '--allow-resource',
    '*',
    '--allow-prompt',
    'simple*',
    '--allow-feature',
    'sampling',
  ];
  const open = await connect(world, [...anyTool, ...flags, ...everything], options);
  const [{ uri }] = (await open.listResources()).resources;
  assert.equal((await open.readResource({ uri })).contents[0].uri, uri);
  assert.deepEqual(names((await open.listPrompts()).prompts), ['simple-prompt']);
  assert.match(await open.text('trigger-sampling-request', { prompt: 'p' }), /sampled/);

  const closed = await connect(world, [...anyTool, ...everything], options);
  assert.deepEqual((await closed.listResources()).resources, []);
  await assert.rejects(closed.readResource({ uri }), /does not allow this resource/);
  await assert.rejects(closed.getPrompt({ name: 'simple-prompt' }), /does not allow this prompt/);
  assert.ok(!names((await closed.listTools()).tools).includes('trigger-sampling-request'));
  assert.equal(await closed.text('echo', { message: 'hi' }), 'Echo: hi');
});

const badPolicies = {
  syntax: ['{\n  "tools": ["a" "b"]\n}', /policy\.json:2:17: .*\n {2}\S/],
  'an unknown key': ['{\n  "tool": []\n}', /policy\.json:2:3: .*\n.*"tools"/],
  'a wrong type': ['{\n  "maxElapsedMs": "5"\n}', /policy\.json:2:19: .*number.*\n {2}\S/],
  'a missing path': ['{\n  "read": ["gone"]\n}', /policy\.json:2:12: .*gone.*\n {2}Create it/],
};

for (const [flaw, [text, message]] of Object.entries(badPolicies)) {
  test(`a policy with ${flaw} gives the place and the remedy, and starts nothing`, async (t) => {
    const world = new World(t);
    const args = ['run', '--policy', 'policy.json', '--write', '.', '--', 'touch', 'started'];
    world.write('policy.json', text);
    assert.match((await expectExit(world, 125, args)).stderr, message);
    assert.deepEqual([fs.readdirSync(world.project), world.traces()], [['policy.json'], []]);

    world.write('policy.json', '{}');
    await expectExit(world, 0, args);
    assert.ok(fs.existsSync(world.path('started')));
  });
}

test('the header says who ran what, and an existing trace is never overwritten', async (t) => {
  const world = new World(t);
  const flags = [
    '--trace',
    '../t.jsonl.zst',
    '--label',
    'team=a=b',
    '--env',
    'TOKEN=not-for-traces',
  ];
  await expectExit(world, 0, ['exec', ...flags, '--', 'true']);
  await expectExit(world, 1, ['exec', ...flags, '--', 'false']);

  const [header] = world.records(world.path('../t.jsonl.zst'));
  assert.deepEqual([header.command, header.labels], [['true'], { team: 'a=b' }]);
  assert.deepEqual([header.uid, header.parent.pid], [process.getuid(), process.pid]);
  assert.deepEqual(header.policy.environmentKeys, ['TOKEN']);
  assert.match(header.target.digest, /^blake2b256:[0-9a-f]{64}$/);
  assert.equal(fs.statSync(world.path('../t.jsonl.zst')).mode & 0o777, 0o600);
  assert.equal(world.records(world.path('../t-2.jsonl.zst')).at(-1).code, 1);
});

test('a granted folder is found under ~ where an argument names it so', async (t) => {
  const world = new World(t);
  world.write('../notes/a.txt', 'alpha');
  const server = ['--', 'node', official('filesystem'), '~/notes'];
  const client = await connect(world, [...anyTool, '--read', '~/notes', ...server]);
  assert.equal(await client.text('read_text_file', { path: '~/notes/a.txt' }), 'alpha');
});

test("another run's trace is hidden in the workspace", async (t) => {
  const world = new World(t);
  await expectExit(world, 0, ['exec', '--trace-dir', '.', '--', 'true']);
  world.write('data.jsonl.zst', '');
  assert.equal(fs.readdirSync(world.project).length, 4, 'with the two parts of its ledger');
  assert.equal((await expectExit(world, 0, ['exec', '--', 'ls'])).stdout, 'data.jsonl.zst\n');
});

test('thousands of files to guard are refused, and not guarded in part', async (t) => {
  const world = new World(t);
  for (let i = 0; i < 2100; i++) world.write(`many/${i}/.mcp.json`, '');
  const args = ['exec', '--write', '.', '--', 'true'];
  assert.match((await expectExit(world, 125, args)).stderr, /would need a guard.*\n.*--hide/);
  await expectExit(world, 0, ['exec', '--hide', './many', ...args.slice(1)]);
});
