// `uvx PKG`, against a simple index on loopback.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { audit } from '../e2e/support/audit.mjs';
import { atLeast } from '../e2e/support/exercise.mjs';
import { copy, inHome, output, systemPython } from '../e2e/support/layouts.mjs';
import { serve } from '../e2e/support/registry.mjs';
import { connect } from '../e2e/support/sdk.mjs';
import { expectExit } from '../e2e/support/traces.mjs';
import { World } from '../e2e/support/world.mjs';
import { peer, succeed } from './peers.mjs';

const uvx = (...words) => ['--', 'uvx', ...words];
const header = (world) => world.records()[0];

const fetches = (world) =>
  world.traces().map((trace) => world.records(trace)).filter(([first]) => first.labels.fetch);

// Lists a wheel or a source archive, and gives its integrity.
function offer(index, file) {
  const bytes = fs.readFileSync(file);
  const name = path.basename(file);
  const digest = createHash('sha256').update(bytes).digest('hex');
  const page = `/simple/${name.split('-')[0].toLowerCase().replace(/[_.]/g, '-')}/`;
  const entry = `<a href="/files/${name}#sha256=${digest}">${name}</a>`;
  index.pages.set(`/files/${name}`, bytes).set(page, (index.pages.get(page) ?? '') + entry);
  return `sha256:${digest}`;
}

// Makes a wheel whose program runs one line of Python.
function makeWheel(world, name, version, line) {
  const cwd = fs.mkdtempSync(path.join(world.root, 'wheel-'));
  const info = `${name}-${version}.dist-info`;
  const files = {
    [`${name}.py`]: `import os, sys\ndef main():\n    ${line}\n`,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`,
    [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    [`${info}/entry_points.txt`]: `[console_scripts]\n${name} = ${name}:main\n`,
    [`${info}/RECORD`]: '',
  };
  for (const [file, text] of Object.entries(files)) world.write(path.join(cwd, file), text);
  const wheel = path.join(cwd, `${name}-${version}-py3-none-any.whl`);
  execFileSync(systemPython, ['-m', 'zipfile', '-c', wheel, `${name}.py`, info], { cwd });
  return wheel;
}

async function setUp(t) {
  const world = new World(t);
  const index = await serve(t);
  world.env.PATH = `${peer('uv')}:/usr/bin`;
  const settings = `[[index]]\nurl = "https://explicit.invalid/simple"\nexplicit = true\n
    [[index]]\nurl = "${index.url}simple" # The mirror.\ndefault = true\n`;
  world.write(inHome(world, '.config/uv/uv.toml'), settings);
  const publish = (...release) => offer(index, makeWheel(world, ...release));
  return { world, index, publish };
}

test('the official time server is fetched once, and then starts offline', async (t) => {
  const { world, index } = await setUp(t);
  for (const name of fs.readdirSync(peer('wheels'))) offer(index, peer(`wheels/${name}`));
  const env = { PATH: copy(peer('uv'), inHome(world, '.local/bin')) };
  for (const start of ['first', 'second']) {
    const client = await connect(world, ['--policy', 'time', ...uvx('mcp-server-time')], { env });
    assert.match(await succeed(client, 'get_current_time', { timezone: 'UTC' }), /\+00:00/);
    assert.equal(/fetched mcp-server-time/.test(await client.finish()), start === 'first');
    assert.deepEqual(header(world).policy.hosts, []);
    index.close();
  }
  assert.equal(fs.existsSync(inHome(world, '.cache/uv')), false);
});

test('the official git server passes an audit, and so does its fetch', async (t) => {
  const { world, index } = await setUp(t);
  for (const name of fs.readdirSync(peer('wheels'))) offer(index, peer(`wheels/${name}`));
  const result = await audit(world, uvx('mcp-server-git'));
  assert.deepEqual(result.findings.filter(atLeast('medium')), []);
  assert.deepEqual([result.verdict, result.traces], ['PASS', 4]);
});

test('a build runs, recorded, with no workspace, secret or other host', async (t) => {
  const { world, index } = await setUp(t);
  const other = await serve(t);
  const file = world.write('a.txt', 'x');
  const wheel = makeWheel(world, 'tool', '1.0', 'print("ran")');
  const source = path.join(world.root, 'tool-1.0');
  copy(wheel, path.join(source, path.basename(wheel)));
  world.write(`${source}/pyproject.toml`, `[build-system]
    requires = []\nbuild-backend = "backend"\nbackend-path = ["."]`);
  world.write(`${source}/backend.py`, `import os, shutil, socket
def build_wheel(folder, *rest, **more):
    assert not os.path.exists("${file}") and "TOKEN" not in os.environ
    assert socket.socket().connect_ex(("127.0.0.1", ${other.port})) != 0
    return os.path.basename(shutil.copy("${path.basename(wheel)}", folder))`);
  execFileSync('tar', ['-czf', `${source}.tar.gz`, '-C', world.root, 'tool-1.0']);
  offer(index, `${source}.tar.gz`);

  const grants = ['--env', 'TOKEN=secret', '--allow-host', other.host];
  assert.equal(await output(world, [...grants, ...uvx('tool')]), 'ran');
  for (const [first] of fetches(world)) {
    assert.deepEqual([first.workspace.kind, first.policy.hosts], ['empty', [index.host]]);
  }
  assert.ok(fetches(world).flat().some((it) => it.target === other.host && !it.allowed));
});

test("a package sees its own folder, read-only, and no other's", async (t) => {
  const { world, publish } = await setUp(t);
  publish('one', '1.0', 'print(__file__)');
  publish('two', '1.0', 'print(os.access(__file__, os.W_OK), os.path.exists(sys.argv[1]))');
  const neighbour = await output(world, uvx('one'));
  assert.ok(fs.existsSync(neighbour));
  assert.equal(await output(world, uvx('two', neighbour)), 'False False');
});

test('version and integrity are recorded, and hold until --refresh', async (t) => {
  const { world, publish } = await setUp(t);
  const expect = async (flags, version, integrity) => {
    assert.equal(await output(world, [...flags, ...uvx('tool')]), version);
    assert.deepEqual(header(world).package, { manager: 'uv', name: 'tool', version, integrity });
  };
  const first = publish('tool', '1.0', 'print("1.0")');
  await expect([], '1.0', first);
  const second = publish('tool', '2.0', 'print("2.0")');
  await expect([], '1.0', first);
  await expect(['--refresh'], '2.0', second);
  assert.equal(await output(world, uvx('tool@1.0')), '1.0');
});

test('two starts at once share one fetch, however it is spelled', async (t) => {
  const { world, index, publish } = await setUp(t);
  publish('tool', '1.0', 'import extra; print(sys.argv[1:])');
  publish('extra', '1.0', 'pass');
  const options = { env: { UV_INDEX: `mirror=${index.url}simple` } };
  const both = await Promise.all([
    output(world, uvx('--from', 'tool', '--with', 'extra', 'tool', '-q')),
    output(world, ['--', 'uv', 'tool', 'run', '--with=extra', 'tool@latest', '-q'], options),
  ]);
  assert.deepEqual(both, ["['-q']", "['-q']"]);
  assert.equal(fetches(world).filter(([first]) => first.command.includes('sync')).length, 1);
});

test('a failed fetch is explained, and the next start tries again', async (t) => {
  const { world, publish } = await setUp(t);
  const { stderr } = await expectExit(world, 125, ['run', ...uvx('tool')]);
  assert.match(stderr, /cannot fetch tool from.*not found/s);
  publish('tool', '1.0', 'print("ran")');
  assert.equal(await output(world, uvx('tool')), 'ran');
});
