// `wrap`, `unwrap` and `status`, with real servers that the SDK starts from the entries.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { inHome, installNode, onPath } from './support/layouts.mjs';
import { npmRegistry } from './support/registry.mjs';
import { expectExit } from './support/traces.mjs';
import { World, fixture, official } from './support/world.mjs';
import { readJson, report, startEntry } from './support/wrapped.mjs';

const puppet = (...args) => ({ command: 'node', args: [fixture('puppet.mjs'), ...args] });
const change = (file, from, to) => {
  const text = fs.readFileSync(file, 'utf8');
  assert.notEqual(text.replace(from, to), text);
  fs.writeFileSync(file, text.replace(from, to));
};

test('the official servers write real files and remember, and unwrap undoes it all', async (t) => {
  const world = new World(t);
  const notes = path.dirname(world.write('../notes/old.txt', 'old'));
  const mcpServers = {
    files: { command: 'node', args: [official('filesystem'), '~/notes'] },
    memory: { command: 'node', args: [official('memory')], env: { API_TOKEN: 'dummy-token' } },
    remote: { type: 'http', url: 'https://mcp.invalid/' },
    boxed: { command: 'docker', args: ['run', '-i', 'image'] },
  };
  const config = world.write('../.config/Claude/claude_desktop_config.json', { mcpServers }, 0o640);
  const original = fs.readFileSync(config, 'utf8');

  const done = await report(world, 0, ['wrap', config]);
  assert.deepEqual(
    done.servers.map((server) => server.state),
    ['wrapped', 'wrapped', 'unprotected', 'unprotected'],
  );
  assert.deepEqual(done.files.grants.write, [notes, done.files.grants.workspace]);
  assert.deepEqual([done.files.notes, done.memory.notes], [[], []]);
  assert.doesNotMatch(fs.readFileSync(done.memory.policy, 'utf8'), /dummy-token/);
  assert.equal(fs.readFileSync(done.backup, 'utf8'), original);
  const modes = [config, done.backup].map((file) => fs.statSync(file).mode & 0o777);
  assert.deepEqual(modes, [0o640, 0o600]);

  change(done.files.policy, /.*"move_file".*\n/, '');
  const wrapped = fs.readFileSync(config, 'utf8');
  assert.equal((await report(world, 0, ['wrap', config])).changed, false);
  assert.equal(fs.readFileSync(config, 'utf8'), wrapped);

  const entries = readJson(config).mcpServers;
  const files = await startEntry(world, entries.files);
  const names = (await files.listTools()).tools.map((tool) => tool.name);
  assert.ok(names.includes('write_file') && !names.includes('move_file'));
  await files.call('write_file', { path: `${notes}/new.txt`, content: 'new' });
  await files.finish();
  assert.equal(fs.readFileSync(`${notes}/new.txt`, 'utf8'), 'new');

  const first = await startEntry(world, entries.memory);
  const entities = [{ name: 'glass', entityType: 'thing', observations: [] }];
  await first.call('create_entities', { entities });
  await first.finish();
  const second = await startEntry(world, entries.memory, { cwd: world.home });
  assert.match(await second.text('read_graph'), /glass/);
  await second.finish();

  const status = await report(world, 0, ['status']);
  assert.deepEqual([status.memory.runs, status.memory.refusals], [2, []]);
  assert.deepEqual(status.files.refusals.map((each) => each.change.add), ['move_file']);

  const undone = await report(world, 0, ['unwrap', config]);
  assert.equal(fs.readFileSync(config, 'utf8'), original);
  assert.match(fs.readFileSync(`${undone.memory.data[0]}/memory.jsonl`, 'utf8'), /glass/);
  const again = await report(world, 0, ['wrap', config]);
  assert.deepEqual(again.files.grants.tools, names);
});

test("status's changes cure what was refused, and no write vanishes meanwhile", async (t) => {
  const world = new World(t);
  const config = world.write('.mcp.json', { mcpServers: { p: puppet() } });
  const outside = world.write('../elsewhere/a.txt', 'alpha');
  const { p: wrapped } = await report(world, 0, ['wrap', config], { cwd: '/' });
  change(wrapped.policy, /.*"echo".*\n/, '');
  change(wrapped.policy, /("name": "big", "pin": "blake2b256:)\w{8}/, '$100000000');
  change(wrapped.policy, '"name": "hold",', '"name": "hold", "maxElapsedMs": 1,');

  async function attempt() {
    const client = await startEntry(world, readJson(config).mcpServers.p);
    const names = (await client.listTools()).tools.map((tool) => tool.name);
    const read = await client.text('read', { path: outside });
    const written = await client.text('write', { path: 'new.txt', value: 'new' });
    return { client, seen: [names.includes('echo'), names.includes('big'), read, written] };
  }
  const before = await attempt();
  assert.deepEqual(before.seen, [false, false, 'ENOENT', 'EROFS']);
  await before.client.call('connect', { port: 7 });
  await before.client.call('hold');
  await before.client.finish();

  const { refusals } = (await report(world, 0, ['status'])).p;
  assert.deepEqual(
    refusals.map(({ kind, change }) => [kind, change.key, change.add ?? change.set]),
    [
      ['pin', undefined, undefined],
      ['tool', 'tools', 'echo'],
      ['read', 'read', outside],
      ['write', 'write', world.project],
      ['host', 'hosts', '127.0.0.1:7'],
      ['timeout', 'maxElapsedMs', 2],
    ],
  );
  const policy = JSON.parse(fs.readFileSync(wrapped.policy, 'utf8').replace(/^ *\/\/.*/gm, ''));
  for (const { change } of refusals) if (change.add) (policy[change.key] ??= []).push(change.add);
  policy.tools.find((tool) => tool.name === 'hold').maxElapsedMs = 2;
  world.write(wrapped.policy, policy);
  await expectExit(world, 1, ['policy', 'pin', wrapped.policy], { cwd: '/' });
  await expectExit(world, 0, ['policy', 'pin', wrapped.policy, '--update']);
  const cured = (await report(world, 0, ['status', 'p'])).p;
  assert.deepEqual([cured.refusals, cured.allowedSince], [[], 6]);

  const after = await attempt();
  assert.deepEqual(after.seen, [true, true, 'alpha', 'undefined']);
  await after.client.finish();
  assert.equal(world.read('new.txt'), 'new');

  const learned = await expectExit(world, 0, ['policy', 'learn', 'latest']);
  world.write(wrapped.policy, learned.stdout);
  assert.equal((await report(world, 0, ['status'])).p.problem, null);

  const { args } = readJson(config).mcpServers.p;
  const slips = [
    { read: [], write: [] },
    { state: undefined },
    { workspace: undefined },
    { workspace: undefined, noWorkspace: true },
    { disposable: true },
  ];
  for (const slip of slips) {
    world.write(wrapped.policy, { ...policy, ...slip });
    assert.match((await expectExit(world, 125, args, { cwd: '/' })).stderr, /would vanish/);
    assert.match((await report(world, 0, ['status'])).p.problem, /would vanish/);
    assert.match((await report(world, 1, ['wrap', config])).p.reason, /would vanish/);
  }

  world.write(wrapped.policy, policy);
  world.write(config, { mcpServers: { p: puppet() } });
  assert.match((await report(world, 0, ['status'])).p.recovery, /unprotected/);
});

test('a server that fails, or names the home without a flag, is left as it was', async (t) => {
  const world = new World(t);
  const mcpServers = {
    broken: { command: 'false' },
    absent: { command: 'no-such-program' },
    home: puppet(world.home),
  };
  const config = world.write('../config.json', { mcpServers });
  const done = await report(world, 12, ['wrap', config]);
  assert.deepEqual(done.servers.map((server) => server.state), ['failed', 'failed', 'failed']);
  assert.deepEqual(readJson(config), { mcpServers });
  assert.deepEqual(fs.readdirSync(inHome(world, '.config/bellglass/servers')), []);

  const { home } = await report(world, 0, ['wrap', config, '--server', 'home', '--write', '~']);
  const client = await startEntry(world, readJson(config).mcpServers.home);
  await client.call('write', { path: inHome(world, 'a.txt'), value: 'alpha' });
  await client.call('write', { path: 'relative.txt', value: 'beta' });
  const planted = path.join(path.dirname(home.policy), 'planted.json');
  assert.ok((await client.call('write', { path: planted, value: '{}' })).isError);
  await client.finish();
  assert.equal(world.read('../a.txt'), 'alpha');
  assert.equal(world.read(`${home.grants.workspace}/relative.txt`), 'beta');
});

test("a grant of the client's project follows it, but never into the home", async (t) => {
  const world = new World(t);
  const config = world.write('../.claude.json', { mcpServers: { p: puppet('.') } });
  await report(world, 0, ['wrap', config], { cwd: world.home });
  const entry = readJson(config).mcpServers.p;
  const client = await startEntry(world, entry, { cwd: world.project });
  await client.call('write', { path: 'a.txt', value: 'alpha' });
  await client.finish();
  assert.equal(world.read('a.txt'), 'alpha');
  await assert.rejects(startEntry(world, entry, { cwd: world.home }), /is to be hidden/);

  const inside = await startEntry(world, entry, { cwd: inHome(world, '.config') });
  const write = (name) => inside.text('write', { path: name, value: '{}' });
  assert.equal(await write('settings.json'), 'undefined');
  assert.match(await write('bellglass/servers/planted.json'), /^E[A-Z]+$/);
  await inside.finish();
  assert.equal((await report(world, 0, ['status'])).p.problem, null);
});

test("VS Code's references stay, and a runtime off the usual PATH is still found", async (t) => {
  const world = new World(t);
  const runtime = inHome(world, '.nvm/versions/node/v1');
  fs.renameSync(installNode(runtime), `${runtime}/bin/node-v1`);
  world.write('out/kept', '');
  world.write('settings.env', '# Logins\r\nexport DB_LOGIN="from file"\r\n');
  const server = {
    command: 'node-v1',
    args: [fixture('puppet.mjs'), '--out=${workspaceFolder}/out'],
    env: { WORD: '${input:word}' },
    envFile: '${workspaceFolder}/settings.env',
  };
  const inputs = [{ id: 'word', type: 'promptString', password: true }];
  const config = world.write('.vscode/mcp.json', { inputs, servers: { p: server } });
  const original = world.read(config);
  const { p } = await report(world, 0, ['wrap', config], { env: onPath(world, `${runtime}/bin`) });
  assert.deepEqual(p.grants.environmentKeys.sort(), ['DB_LOGIN', 'WORD']);

  const entry = readJson(config).servers.p;
  assert.deepEqual(entry.args.slice(-3), [server.command, ...server.args]);
  const expand = (word) =>
    word.replace('${workspaceFolder}', world.project).replace('${input:word}', 'dummy-password');
  const client = await startEntry(world, entry, { expand });
  assert.equal(await client.text('variable', { name: 'WORD' }), 'dummy-password');
  assert.equal(await client.text('read', { path: 'settings.env' }), 'EACCES');
  await client.call('write', { path: 'out/a.txt', value: 'alpha' });
  await client.finish();
  assert.equal(world.read('out/a.txt'), 'alpha');
  assert.doesNotMatch(JSON.stringify(world.records()), /dummy-password/);

  await report(world, 0, ['unwrap', config]);
  assert.equal(world.read(config), original);
});

test('an npx package is fetched when it is wrapped, and runs offline afterwards', async (t) => {
  const world = new World(t);
  const registry = await npmRegistry(world);
  const code = fs.readFileSync(fixture('puppet.mjs'), 'utf8');
  registry.publish('puppet', '1.0.0', code, { type: 'module' });
  world.write('../.npmrc', `registry=${registry.url}\n`);
  const entry = { command: 'npx', args: ['-y', 'puppet', world.project] };
  const config = world.write('../.cursor/mcp.json', { mcpServers: { p: entry } });
  assert.deepEqual((await report(world, 0, ['wrap', config])).p.notes, []);
  registry.close();
  const client = await startEntry(world, readJson(config).mcpServers.p);
  await client.call('write', { path: world.path('a.txt'), value: 'alpha' });
  await client.finish();
  assert.equal(world.read('a.txt'), 'alpha');
});

test('data that a server already keeps elsewhere is pointed out', async (t) => {
  const world = new World(t);
  const settings = world.write('../.config/p/settings.json', '{}');
  const code = `require('fs').readFile(process.env.HOME + '/.config/p/settings.json', () =>
    import(${JSON.stringify(fixture('puppet.mjs'))}))`;
  const script = world.write('../server-memory/index.js', code);
  const graph = world.write('../server-memory/memory.jsonl', '');
  const entry = { command: 'node', args: [script] };
  const config = world.write('../config.json', { mcpServers: { p: entry } });
  const flags = ['--server', 'p', '--read', fixture('puppet.mjs')];
  const { p } = await report(world, 0, ['wrap', config, ...flags]);
  assert.equal(p.notes.length, 2);
  assert.ok(p.notes[0].endsWith(`cp ${graph} ${p.grants.state}/memory.jsonl`), p.notes[0]);
  assert.ok(p.notes[1].endsWith(`${settings} ${p.grants.state}/.config/p/settings.json`));
});
