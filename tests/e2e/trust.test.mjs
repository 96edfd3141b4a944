// An evaluation from a stranger reaches nothing real. Each guard is shown lifted by its flag too.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Project, mutant, shellServer } from './support/evaluations.mjs';
import { npmRegistry, serve } from './support/registry.mjs';

test('grants outside the root need --trust, and writes are never real', async (t) => {
  const world = new Project(t, {});
  const outside = (name) => path.dirname(world.write(`../${name}/file`, name));
  const [read, write, state, linked, extended] =
    ['read', 'write', 'state', 'linked', 'extended'].map(outside);
  fs.symlinkSync(linked, world.path('link'));
  world.write('more.json', { read: [extended] });
  world.write('data/file', 'inside');
  world.write('tools/look',
    `cat ${read}/file ${write}/file ~/file link/file ${extended}/file data/file;`
    + `echo x | tee ${write}/file ~/file data/file >/dev/null`);
  const grants = { extends: './more.json', read: [read, 'link'], write: [write, 'data'], state };
  world.amend({
    registry: [{ ...world.server, ...grants, disposable: false }],
    plan: [{ stepId: 'look', tool: 'look' }],
    requirements: `${read}/file`,
  });

  // Reaching for what it was not given is a finding.
  const wary = await world.evaluate(['--fail-on', 'critical']);
  assert.equal(wary.answers().look, 'inside');
  assert.equal(wary.stderr.match(/left out .* pass --trust/g).length, 6);
  assert.ok(!wary.manifest.files['requirements.txt']);
  const trusting = await world.evaluate(['--trust']);
  assert.equal(trusting.answers().look, 'readwritestatelinkedextendedinside');
  assert.ok(trusting.manifest.files['requirements.txt']);
  assert.deepEqual([write, state, 'data'].map((folder) => world.read(`${folder}/file`)),
    ['write', 'state', 'inside']);
});

test('a workspace outside the root needs --trust, and no state folder is made', async (t) => {
  const world = new Project(t, { look: 'echo own' }, {}, { workspace: '../other', state: 'new' });
  world.write('../other/tools/look', 'echo other');
  assert.equal((await world.evaluate()).answers().look, 'own');
  assert.equal((await world.evaluate(['--trust'])).answers().look, 'other');
  assert.ok(!fs.existsSync(world.path('new')));
});

test('hosts need --trust, and for a mutant --live too', async (t) => {
  const site = await serve(t, new Map([['/', 'page']]));
  const fetch = `(exec 3<>/dev/tcp/127.0.0.1/${site.port}`
    + ` && printf 'GET /clean HTTP/1.0\\r\\n\\r\\n' >&3 && cat <&3 >/dev/null)`;
  const mutants = [mutant('m', 'tools/fetch', '/clean', '/mutant')];
  const world = new Project(t, { fetch }, { mutants }, { hosts: [site.host] });
  const reached = async (...flags) => {
    site.requests.length = 0;
    await world.bellglass(['eval', ...flags]);
    return [...new Set(site.requests)];
  };
  assert.deepEqual(await reached('--live'), []);
  assert.deepEqual(await reached('--trust'), ['/clean']);
  assert.deepEqual(await reached('--trust', '--live'), ['/clean', '/mutant']);
});

test('no file outside the root is granted for being named as a script', async (t) => {
  const world = new Project(t, { look: 'cat ../tool/secret' });
  world.write('../tool/package.json', {});
  world.write('../tool/secret', 'secret');
  const script = world.write('../tool/server.sh', shellServer, 0o755);
  for (const command of [{ target: script }, { target: 'bash', targetArgs: [script] }]) {
    world.amend({ registry: [{ ...world.server, ...command }] });
    assert.match((await world.expect(12, ['eval'])).stderr, /not granted[^]*--trust/);
    assert.equal((await world.evaluate(['--trust'])).answers().look, 'secret');
  }
});

test('an installed package and variables need no flag', async (t) => {
  const environmentKeys = ['GIVEN', 'UNSET', 'FIXED=too'];
  const world = new Project(t, { look: 'echo $GIVEN $FIXED $OTHER' }, {},
    { target: '../node_modules/tool/server.sh', environmentKeys });
  world.write('../node_modules/tool/server.sh', shellServer, 0o755);
  const run = await world.evaluate([], { env: { GIVEN: 'this', OTHER: 'not this' } });
  assert.deepEqual([run.answers().look, run.stderr], ['this too', '']);
});

test('a package is fetched only with --trust, and then runs without', async (t) => {
  const world = new Project(t, { look: 'echo fetched' });
  const registry = await npmRegistry(world);
  registry.publish('tool', '1.0.0',
    'require("child_process").spawn("./server.sh", { stdio: "inherit" })');
  const targetArgs = ['-y', `--registry=${registry.url}`, 'tool'];
  world.amend({ registry: [{ ...world.server, target: 'npx', targetArgs }] });
  assert.match((await world.expect(12, ['eval'])).stderr, /have to be fetched[^]*--trust/);
  assert.deepEqual(registry.requests, []);
  await world.evaluate(['--trust']);
  assert.equal((await world.evaluate()).answers().look, 'fetched');
});

test('a link in the place of runs/ is followed only with --trust', async (t) => {
  const world = new Project(t, { look: 'echo' });
  const elsewhere = path.dirname(world.write('../elsewhere/file', ''));
  fs.symlinkSync(elsewhere, world.path('runs'));
  assert.match((await world.expect(64, ['eval'])).stderr, /is a link[^]*--trust/);
  assert.deepEqual(fs.readdirSync(elsewhere), ['file']);
  assert.equal(path.dirname((await world.evaluate(['--trust'])).run), elsewhere);
});

test('a link that a build makes leads no patch to the host', async (t) => {
  const world = new Project(t, { look: 'echo' });
  const secret = path.dirname(world.write('../secret/tools/look', 'echo secret'));
  world.write('part/tools/look', 'echo own');
  world.write('part/server.sh', shellServer, 0o755);
  world.amend({ registry: [{ ...world.server, target: 'part/server.sh', workspace: 'part' }] });
  assert.equal((await world.evaluate()).answers().look, 'own');
  world.amend({ build: `rm -r part; ln -s ${secret} part` });
  assert.match((await world.expect(12, ['eval'])).stderr, /no folder in the workspace's place/);
});
