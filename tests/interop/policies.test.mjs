// The official Python servers do their jobs under the shipped policies.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { git, makeRepository } from '../e2e/support/layouts.mjs';
import { serve } from '../e2e/support/registry.mjs';
import { connect } from '../e2e/support/sdk.mjs';
import { World } from '../e2e/support/world.mjs';
import { expectNoToolHidden, pythonServer, succeed } from './peers.mjs';

const start = (world, name, { flags = [], args = [], env } = {}) =>
  connect(world, ['--policy', name, ...flags, '--', pythonServer(name), ...args], { env });

async function commitThroughServer(world, flags) {
  makeRepository(world);
  world.write('a.txt', 'two\n');
  const client = await start(world, 'git', { flags });
  const repository = { repo_path: world.project };
  assert.match(await succeed(client, 'git_diff_unstaged', repository), /\+two/);
  await succeed(client, 'git_add', { ...repository, files: ['a.txt'] });
  await succeed(client, 'git_commit', { ...repository, message: 'Second' });
  assert.match(await succeed(client, 'git_log', repository), /Second/);
  await expectNoToolHidden(client);
  return git(world, world.project, 'log', '-1', '--format=%s, %an <%ae>, %cn');
}

test("the git server makes a real commit under the user's name", async (t) => {
  const world = new World(t);
  const last = await commitThroughServer(world, ['--write', '.', '--write', '.git']);
  assert.equal(last, 'Second, Ada Test <ada@home.test>, Ada Test');
  assert.equal(git(world, world.project, 'status', '--short'), '');
});

test("without a write grant, the git server's commit stays in the copy", async (t) => {
  assert.match(await commitThroughServer(new World(t), []), /^First/);
});

test("the time server converts times, and knows the user's zone", async (t) => {
  const client = await start(new World(t), 'time', { env: { TZ: 'Asia/Kolkata' } });
  const values = { source_timezone: 'UTC', time: '12:00', target_timezone: 'Asia/Tokyo' };
  assert.match(await succeed(client, 'convert_time', values), /T21:00:00\+09:00/);
  assert.match(JSON.stringify(await client.listTools()), /Asia\/Kolkata/);
  await expectNoToolHidden(client);
});

test('the fetch server reads an allowed site, and no other', async (t) => {
  const world = new World(t);
  const pages = new Map([['/', '<html><body><h1>Glass</h1><p>Under it.</p></body></html>']]);
  const [allowed, other] = [await serve(t, pages), await serve(t, pages)];
  const flags = ['--allow-host', allowed.host];
  const client = await start(world, 'fetch', { flags, args: ['--allow-private-ips'] });
  assert.match(await succeed(client, 'fetch', { url: allowed.url }), /# Glass\s+Under it/);
  assert.equal((await client.call('fetch', { url: other.url })).isError, true);
  assert.deepEqual(other.requests, []);
  await expectNoToolHidden(client);
  const asked = world.records().filter((record) => record.type === 'net');
  assert.deepEqual([...new Set(asked.map((record) => record.target))], [allowed.host]);
});
