// --patch lays a folder over the workspace's copy.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { hasStiffOverlay } from './support/containment.mjs';
import { World } from './support/world.mjs';

for (const flags of [[], ['--copy-workspace']]) {
  test(`a patch shows, and is no change of the server's ${flags}`, async (t) => {
    const world = new World(t);
    for (const name of ['a/kept', 'a/replaced', 'was-folder/x', 'rules/x', '.env']) {
      world.write(name, 'old ');
    }
    for (const name of ['a/replaced', 'a/new', 'a/doomed', 'was-folder', 'rules/x', '.env']) {
      world.write(`patch/${name}`, 'new ');
    }
    const script = 'cat a/kept a/replaced a/new was-folder rules/x .env patch/a/new;'
      + ': >>a/new; rm a/doomed; echo >rules/x || echo frozen';
    world.write('patch/bin/tool', `#!/bin/sh\n${script}`, 0o755);
    const { stdout, stderr } = await world.bellglass(
      ['exec', ...flags, '--patch', 'patch', '--read', 'rules', '--', 'bin/tool']);
    assert.equal(stdout, 'old new new new new frozen\n', stderr);

    const [header, ...records] = world.records();
    const kind = flags.length || hasStiffOverlay ? 'copy' : 'overlay';
    assert.deepEqual(header.workspace, { path: world.project, kind, patched: true });
    assert.match(header.target.digest, /^blake2b256:/);
    assert.deepEqual(records.filter(({ type }) => type === 'change').map((r) => [r.kind, r.target]),
      [['deleted', world.path('a/doomed')]]);
    assert.equal(world.read('a/replaced'), 'old ');
    assert.ok(fs.existsSync(world.path('patch/a/doomed')));
  });
}

test('a patch is refused where it could not show', async (t) => {
  const world = new World(t);
  world.write('../patch/file', 'new');
  const start = (...flags) =>
    world.bellglass(['exec', '--patch=../patch', ...flags, '--', 'cat', 'file']);
  assert.match((await start('--write', '.')).stderr, /needs a disposable workspace/);
  assert.match((await start('--no-workspace')).stderr, /needs a disposable workspace/);
  assert.equal((await start('--write', '.', '--disposable')).stdout, 'new');
});
