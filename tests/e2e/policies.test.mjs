// The shipped policies for servers from npm. Those for the others are in tests/interop.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { inHome } from './support/layouts.mjs';
import { connect } from './support/sdk.mjs';
import { World, official } from './support/world.mjs';

const start = (world, name, flags = [], ...args) =>
  connect(world, ['--policy', name, ...flags, '--', 'node', official(name), ...args]);

for (const name of ['filesystem', 'memory']) {
  test(`the ${name} policy hides none of its server's tools`, async (t) => {
    const client = await start(new World(t), name, [], '.');
    assert.ok((await client.listTools()).tools.length > 0);
    assert.doesNotMatch(await client.finish(), /hid \d+ tool/);
  });
}

test('the memory server keeps its graph across a restart, apart for each state', async (t) => {
  const world = new World(t);
  const entities = [{ name: 'Ada', entityType: 'person', observations: ['counts'] }];
  const first = await start(world, 'memory');
  await first.call('create_entities', { entities });
  await first.finish();
  const state = inHome(world, '.local/state/bellglass/homes/memory');
  assert.match(world.read(`${state}/memory.jsonl`), /Ada/);

  const second = await start(world, 'memory');
  assert.deepEqual((await second.call('read_graph')).structuredContent.entities, entities);
  const { contents } = await second.readResource({ uri: 'memory://knowledge-graph' });
  assert.match(contents[0].text, /Ada/);
  const other = await start(world, 'memory', ['--state', inHome(world, 'other')]);
  assert.deepEqual((await other.call('read_graph')).structuredContent.entities, []);
});

test('with --write, the filesystem server and the host see each other at once', async (t) => {
  const world = new World(t);
  world.write('a.txt', 'one');
  const client = await start(world, 'filesystem', ['--write', '.'], '.');
  const read = () => client.text('read_text_file', { path: 'a.txt' });
  assert.equal(await read(), 'one');
  world.write('a.txt', 'two');
  assert.equal(await read(), 'two');
  fs.renameSync(world.write('a.new', 'three'), world.path('a.txt'));
  assert.equal(await read(), 'three');
  await client.call('edit_file', { path: 'a.txt', edits: [{ oldText: 'three', newText: 'four' }] });
  assert.equal(world.read('a.txt'), 'four');
});

test("without --write, the filesystem server's changes are discarded aloud", async (t) => {
  const world = new World(t);
  const client = await start(world, 'filesystem', [], '.');
  await client.call('write_file', { path: 'a.txt', content: 'one' });
  assert.equal(await client.text('read_text_file', { path: 'a.txt' }), 'one');
  assert.match(await client.finish(), /discarded 1 change/);
  assert.deepEqual(fs.readdirSync(world.project), []);
});
