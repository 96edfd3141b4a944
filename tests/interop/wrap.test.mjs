// The official git server, wrapped, makes real commits.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { git, makeRepository } from '../e2e/support/layouts.mjs';
import { World } from '../e2e/support/world.mjs';
import { readJson, report, startEntry } from '../e2e/support/wrapped.mjs';
import { expectNoToolHidden, pythonServer, succeed } from './peers.mjs';

const cases = [
  ['that names its repository', '../.cursor/mcp.json', (world) => ['--repository', world.project]],
  ["of the project's own", '.mcp.json', () => []],
  ['that follows the client', '../.claude.json', () => ['--repository', '.']],
];

for (const [which, name, argsOf] of cases) {
  test(`the git server commits from a wrapped entry ${which}`, async (t) => {
    const world = new World(t);
    const entry = { command: pythonServer('git'), args: argsOf(world) };
    const config = world.write(name, { mcpServers: { git: entry } });
    const original = world.read(config);
    makeRepository(world);
    assert.deepEqual((await report(world, 0, ['wrap', config])).git.notes, []);

    world.write('a.txt', 'two\n');
    const cwd = entry.args.includes('.') ? world.project : '/';
    const client = await startEntry(world, readJson(config).mcpServers.git, { cwd });
    const repository = { repo_path: world.project };
    await succeed(client, 'git_add', { ...repository, files: ['a.txt'] });
    await succeed(client, 'git_commit', { ...repository, message: 'Second' });
    await expectNoToolHidden(client);
    assert.equal(git(world, world.project, 'log', '-1', '--format=%s, %an'), 'Second, Ada Test');
    assert.deepEqual((await report(world, 0, ['status'])).git.refusals, []);

    await report(world, 0, ['unwrap', config]);
    assert.equal(world.read(config), original);
  });
}
