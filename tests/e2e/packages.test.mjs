// `npx PKG`, against a registry on loopback.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { inHome, link, output } from './support/layouts.mjs';
import { npmRegistry, serve } from './support/registry.mjs';
import { connect } from './support/sdk.mjs';
import { expectExit } from './support/traces.mjs';
import { World, bellglass, eventually, official } from './support/world.mjs';

const say = (text) => `console.log(${JSON.stringify(text)})`;
const npx = (...words) => ['--', 'npx', '-y', ...words];
const header = (world) => world.records()[0];
const cacheOf = (world) => inHome(world, '.cache/bellglass/packages');

const fetches = (world) =>
  world.traces().map((trace) => world.records(trace)).filter(([first]) => first.labels.fetch);

const trees = (world) =>
  fs.readdirSync(cacheOf(world))
    .flatMap((entry) => fs.readdirSync(path.join(cacheOf(world), entry)))
    .filter((name) => name.startsWith('tree-'));

async function setUp(t) {
  const world = new World(t);
  const registry = await npmRegistry(world);
  world.write(inHome(world, '.npmrc'), `registry=${registry.url}\n`);
  return { world, registry };
}

test('a server is fetched with its dependencies once, and then starts offline', async (t) => {
  const { world, registry } = await setUp(t);
  registry.publish('dep', '1.0.0', 'module.exports = import(process.env.SERVER)');
  const dependencies = { dep: '1' };
  registry.publish('@acme/server', '1.0.0', 'require("dep/cli.js")', { dependencies });
  const server = official('filesystem');
  const flags = ['--env', `SERVER=${server}`, '--read', path.resolve(server, '../../../..')];
  world.write('a.txt', 'alpha');
  await expectExit(world, 0, ['keygen', 'audit.key']);
  flags.push('--sign', 'audit.key');
  for (const start of ['first', 'second']) {
    const args = ['--policy', 'filesystem', ...flags, ...npx('@acme/server', '.')];
    const client = await connect(world, args);
    assert.equal(await client.text('read_text_file', { path: 'a.txt' }), 'alpha');
    assert.equal(/fetched @acme\/server 1.0.0/.test(await client.finish()), start === 'first');
    assert.deepEqual(header(world).policy.hosts, []);
    registry.close();
  }
  assert.equal(fetches(world).length, 1);
  await expectExit(world, 0, ['verify', '--key', 'audit.pub', world.traceFolder]);
});

test('an install script runs, recorded, with no workspace, secret or other host', async (t) => {
  const { world, registry } = await setUp(t);
  const other = await serve(t, new Map([['/', 'page']]));
  const files = [world.write('a.txt', 'x'), world.write(inHome(world, 'data/b.txt'), 'x')];
  fs.appendFileSync(inHome(world, '.npmrc'), `//${registry.host}/:_authToken=npm-token-value\n`);
  const code = `const fs = require('fs');
    fetch('${other.url}').then(() => true, () => false).then((reached) => {
      const files = ${JSON.stringify(files)}.filter((file) => fs.existsSync(file)).length;
      const found = { reached, files, token: process.env.TOKEN ?? null };
      if (process.argv[2]) fs.writeFileSync('found.json', JSON.stringify(found));
      else console.log(JSON.stringify([require('./found.json'), found]));
    });`;
  registry.publish('tool', '1.0.0', code, { scripts: { postinstall: 'node cli.js install' } });
  const grants = ['--env', 'TOKEN', '--read', files[1], '--allow-host', other.host];
  const text = await output(world, [...grants, ...npx('tool')], { env: { TOKEN: 'secret' } });
  assert.deepEqual(JSON.parse(text), [
    { reached: false, files: 0, token: null },
    { reached: true, files: 2, token: 'secret' },
  ]);

  for (const [first] of fetches(world)) {
    assert.deepEqual([first.workspace.kind, first.policy.hosts], ['empty', [registry.host]]);
  }
  const records = fetches(world).flat();
  assert.ok(records.some((record) => record.argv?.join(' ') === 'node cli.js install'));
  assert.ok(records.some((record) => record.target === other.host && !record.allowed));
  assert.ok(records.some((record) => record.kind === 'close' && record.received > 0));
  assert.equal((await world.program('grep', ['-r', 'npm-token-value', cacheOf(world)])).status, 1);
});

test("a package sees its own folder, read-only, and no other's", async (t) => {
  const { world, registry } = await setUp(t);
  const code = `const fs = require('fs');
    const can = (act) => { try { act(); return true; } catch { return false; } };
    can(() => fs.mkdirSync('${cacheOf(world)}/planted'));
    console.log(process.argv[2] ? JSON.stringify([
      can(() => fs.readFileSync(__filename)),
      can(() => fs.appendFileSync(__filename, '')),
      can(() => fs.readFileSync(process.argv[2])),
    ]) : __filename);`;
  for (const name of ['one', 'two']) registry.publish(name, '1.0.0', code);
  const neighbour = await output(world, npx('one'));
  assert.ok(fs.existsSync(neighbour) && neighbour.startsWith(cacheOf(world)));
  for (const flags of [[], ['--write', inHome(world, '.cache')], ['--workspace', world.home]]) {
    const abilities = await output(world, [...flags, ...npx('two', neighbour)]);
    assert.equal(abilities, '[true,false,false]', flags.join(' '));
  }
  assert.equal(fs.readdirSync(cacheOf(world)).length, 2);
  assert.equal(fs.existsSync(inHome(world, '.npm')), false);
});

test('version and integrity are recorded, and hold until --refresh', async (t) => {
  const { world, registry } = await setUp(t);
  const expect = async (flags, version, integrity) => {
    assert.equal(await output(world, [...flags, ...npx('tool@latest')]), version);
    assert.deepEqual(header(world).package, { manager: 'npm', name: 'tool', version, integrity });
  };
  const first = registry.publish('tool', '1.0.0', say('1.0.0'));
  await expect([], '1.0.0', first);
  const second = registry.publish('tool', '2.0.0', say('2.0.0'));
  await expect([], '1.0.0', first);
  await expect(['--refresh'], '2.0.0', second);
  assert.equal(await output(world, npx('tool@1')), '1.0.0');

  registry.pages.clear();
  await expectExit(world, 125, ['exec', '--refresh', ...npx('tool@latest')]);
  await expect([], '2.0.0', second);
  assert.equal(trees(world).length, 2);
});

test('a running server keeps its files through any number of refreshes', async (t) => {
  const { world, registry } = await setUp(t);
  const code = `console.log('up');
    process.stdin.on('end', () => console.log(require('./package.json').version)).resume();`;
  registry.publish('tool', '1.0.0', code);
  const running = world.spawn(bellglass, ['exec', ...npx('tool')]);
  await eventually(() => running.output.stdout);
  registry.publish('tool', '2.0.0', say('new'));
  for (let i = 0; i < 2; i++) await output(world, ['--refresh', ...npx('tool')]);
  running.stdin.end();
  assert.equal((await running.finished).stdout, 'up\n1.0.0\n');
});

test('two starts at once share one fetch', async (t) => {
  const { world, registry } = await setUp(t);
  registry.publish('tool', '1.0.0', say('ran'));
  const both = await Promise.all([output(world, npx('tool')), output(world, npx('tool'))]);
  assert.deepEqual(both, ['ran', 'ran']);
  assert.equal(fetches(world).length, 1);
});

test('a fetch that is killed is done again', async (t) => {
  const { world, registry } = await setUp(t);
  registry.publish('tool', '1.0.0', say('old'), { scripts: { install: 'sleep 1000' } });
  const first = world.spawn(bellglass, ['exec', ...npx('tool')]);
  await eventually(() => world.traces().length === 2);
  first.kill('SIGKILL');
  registry.publish('tool', '2.0.0', say('new'));
  assert.equal(await output(world, npx('tool')), 'new');
  assert.equal(header(world).package.version, '2.0.0');
});

const failures = {
  'a package that does not exist': [/404/, () => {}],
  'an archive that differs from its integrity': [/integrity/, (registry) => {
    registry.publish('tool', '1.0.0', '');
    registry.publish('other', '1.0.0', say('swapped'));
    registry.pages.set('/tool/-/1.0.0.tgz', registry.pages.get('/other/-/1.0.0.tgz'));
  }],
  'an install script that fails': [/no luck/, (registry) => {
    const install = 'mkdir -p a/b && chmod 500 a && echo no luck >&2 && false';
    registry.publish('tool', '1.0.0', '', { scripts: { install } });
  }],
};

for (const [name, [cause, prepare]] of Object.entries(failures)) {
  test(`a failed fetch is explained, and leaves nothing to run: ${name}`, async (t) => {
    const { world, registry } = await setUp(t);
    prepare(registry);
    const { stdout, stderr } = await expectExit(world, 125, ['run', ...npx('tool')]);
    assert.equal(stdout, '');
    assert.match(stderr, /cannot fetch tool from/);
    assert.match(stderr, cause);
    assert.deepEqual(trees(world), []);
  });
}

test('an install script cannot point the program at a file of the user', async (t) => {
  const { world, registry } = await setUp(t);
  const secret = world.write(inHome(world, 'private/run'), '#!/bin/sh\necho secret', 0o755);
  const postinstall = `ln -sf ${secret} cli.js`;
  registry.publish('tool', '1.0.0', '', { scripts: { postinstall } });
  const { stderr } = await expectExit(world, 126, ['exec', ...npx('tool')]);
  assert.match(stderr, /leads by a link to .*private\/run, which is not granted/);
});

test("the project's own copy of a package runs without a fetch", async (t) => {
  const { world, registry } = await setUp(t);
  world.write('node_modules/@acme/tool/package.json', { bin: { serve: 'cli.js' } });
  world.write('node_modules/@acme/tool/cli.js', `#!/usr/bin/env node\n${say('local')}`, 0o755);
  link('../@acme/tool/cli.js', world.path('node_modules/.bin/serve'));
  const cwd = path.dirname(world.write('src/a.txt', ''));
  assert.equal(await output(world, npx('@acme/tool')), 'local');
  assert.equal(await output(world, npx('@acme/tool'), { cwd }), 'local');
  assert.equal(await output(world, npx('serve')), 'local');
  assert.deepEqual(registry.requests, []);
});

test("other spellings share the fetch, and pass on the program's arguments", async (t) => {
  const { world, registry } = await setUp(t);
  registry.publish('tool', '1.0.0', 'console.log(process.argv.slice(2).join("|"))');
  for (const runner of ['npx tool', 'npx --yes -p tool tool', 'npm exec tool --']) {
    assert.equal(await output(world, ['--', ...runner.split(' '), '-y', 'a b']), '-y|a b');
  }
  assert.equal(fetches(world).length, 1);
  const { stderr } = await expectExit(world, 127, ['exec', ...npx('-p', 'tool', 'absent')]);
  assert.match(stderr, /tool 1.0.0 has no program absent/);
});

test('a private scope is never looked for in the public registry', async (t) => {
  const { world, registry } = await setUp(t);
  const own = await npmRegistry(world);
  own.publish('@corp/lib', '1.0.0', say('private'));
  registry.publish('@corp/lib', '1.0.0', say('impostor'));
  const dependencies = { '@corp/lib': '1' };
  registry.publish('tool', '1.0.0', 'require("@corp/lib/cli.js")', { dependencies });

  const line = `@corp:registry=${own.url}\n`;
  world.write('.npmrc', line);
  const { stderr } = await expectExit(world, 125, ['exec', ...npx('@corp/lib')]);
  assert.match(stderr, /copy that line/);
  fs.appendFileSync(inHome(world, '.npmrc'), line);
  assert.equal(await output(world, npx('@corp/lib')), 'private');
  assert.equal(await output(world, npx('tool')), 'private');
});

test('what is not a plain package in a registry is refused before any fetch', async (t) => {
  const { world, registry } = await setUp(t);
  const withPassword = `--registry=http://ada:hunter2@${registry.host}/`;
  const orders = [['./folder'], ['git+https://git.test/a'], ['-c', 'x'], [withPassword, 'tool']];
  for (const words of orders) {
    const { stderr } = await expectExit(world, 125, ['exec', ...npx(...words)]);
    assert.match(stderr, /yourself, and name its program/);
    assert.doesNotMatch(stderr, /hunter2/);
  }
  assert.deepEqual(world.traces(), []);
});
