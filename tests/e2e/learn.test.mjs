// `policy learn`: drafts from real servers' traces load, and pass `rerun`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import { once } from 'node:events';
import { test } from 'node:test';
import { connect } from './support/sdk.mjs';
import { expectExit } from './support/traces.mjs';
import { World, fixture, official } from './support/world.mjs';

// Gives the draft once it has passed a rerun, which starts in another folder.
async function learnAndRerun(world, command, restore = () => {}) {
  const file = world.path('../draft.json');
  await expectExit(world, 0, ['policy', 'learn', 'latest', '-o', file]);
  const { stdout } = await expectExit(world, 0, ['policy', 'learn', 'latest', '--json']);
  restore();
  const rerun = ['rerun', 'latest', '--strict', '--policy', file, '--', ...command];
  await expectExit(world, 0, rerun, { cwd: '/' });
  return { ...JSON.parse(stdout), text: fs.readFileSync(file, 'utf8') };
}

test('the filesystem server keeps the tools and folders that it used', async (t) => {
  const world = new World(t);
  const data = world.path('../data');
  for (const name of ['in/a', 'in/b', 'in/c', 'one/d', 'one/e', 'out/kept', 'unused/f', '.env']) {
    world.write(`${data}/${name}`, name);
  }
  const command = ['node', official('filesystem'), data];
  const flags = ['--allow-tool', 'read_*', '--allow-tool', 'write_file', '--write', data];
  const client = await connect(world, [...flags, '--', ...command]);
  for (const name of ['in/a', 'in/b', 'in/c', 'one/d']) {
    assert.equal(await client.text('read_text_file', { path: `${data}/${name}` }), name);
  }
  await client.call('write_file', { path: `${data}/out/new`, content: 'new' });
  assert.ok((await client.call('read_text_file', { path: `${data}/.env` })).isError);
  await assert.rejects(client.call('move_file', {}));
  await client.finish();

  const { policy, text } = await learnAndRerun(world, command, () => fs.rmSync(`${data}/out/new`));
  assert.deepEqual(policy, {
    kind: 'mcp',
    tools: ['read_text_file', 'write_file'],
    noWorkspace: true,
    read: [data], // It lists each folder on the way to a new file.
    write: [`${data}/out`],
  });
  assert.match(text, /\/\/ +the tool move_file is not allowed/);
  assert.match(text, /\/\/ +it could not read .*\/\.env/);
});

test('the memory server keeps its state and the setting that points there', async (t) => {
  const world = new World(t);
  const command = ['node', official('memory')];
  const client = await connect(world, ['--policy', 'memory', '--', ...command]);
  const entities = [{ name: 'glass', entityType: 'thing', observations: [] }];
  await client.call('create_entities', { entities });
  assert.match(await client.text('read_graph'), /glass/);
  await client.finish();

  const state = `${world.home}/.local/state/bellglass/homes/memory`;
  const { policy } = await learnAndRerun(world, command, () => fs.rmSync(`${state}/memory.jsonl`));
  assert.deepEqual(policy.tools, ['create_entities', 'read_graph']);
  assert.equal(policy.state, state);
  assert.deepEqual(policy.environmentKeys, ['MEMORY_FILE_PATH=/sandbox/home/memory.jsonl']);
});

test('only a host that was allowed and reached is learned', async (t) => {
  const world = new World(t);
  const ports = [];
  while (ports.length < 3) {
    const server = net.createServer((socket) => socket.on('error', () => {}).end('hello'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close());
    ports.push(server.address().port);
  }
  const [used, unused, refused] = ports.map((port) => `127.0.0.1:${port}`);
  const command = ['node', fixture('puppet.mjs')];
  const flags = ['--allow-tool', '*', '--allow-host', used, '--allow-host', unused];
  const client = await connect(world, [...flags, '--', ...command]);
  assert.equal(await client.text('connect', { port: ports[0] }), 'hello');
  assert.equal(await client.text('connect', { port: ports[2] }), 'ECONNREFUSED');
  await client.finish();

  const learned = await learnAndRerun(world, command);
  assert.deepEqual(learned.policy.hosts, [used]);
  assert.deepEqual(
    learned.refused.map(({ kind, subject }) => [kind, subject]),
    [['host', refused]],
  );
});
