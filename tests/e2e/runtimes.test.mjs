// Servers start unaided however their runtime is installed, and get no more than they need.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  copy, git, grantsInHome, inHome, installNode, installPython, link, makeRepository, makeVenv,
  onPath, output, systemPython, userSite,
} from './support/layouts.mjs';
import { connect } from './support/sdk.mjs';
import { expectExit } from './support/traces.mjs';
import { World, official, stage } from './support/world.mjs';

const NVM = '.nvm/versions/node/v20.0.0';
const sayNode = 'console.log(process.execPath)';
const sayPrefix = 'import sys; print(sys.prefix)';
const run = (world, command, env) => output(world, ['--', ...command], { env });
const script = (world, name, text) => world.write(inHome(world, name), text, 0o755);

test("the system's Node and Python need no grant in the home", async (t) => {
  const world = new World(t);
  assert.equal(await run(world, ['node', '-p', '6 * 7']), '42');
  assert.deepEqual(grantsInHome(world), []);
  assert.equal(await run(world, [systemPython, '-c', 'import ssl, json; print(6 * 7)']), '42');
  assert.deepEqual(world.records()[0].grants, []);
});

test("an official server runs under nvm's Node, with spaces in every path", async (t) => {
  const world = new World(t);
  const node = installNode(inHome(world, 'my tools/node v20'));
  const cwd = path.dirname(world.write(inHome(world, 'my work/a b.txt'), 'alpha'));
  const args = ['--policy', 'filesystem', '--', 'node', official('filesystem'), '.'];
  const client = await connect(world, args, { cwd, env: onPath(world, path.dirname(node)) });
  assert.equal(await client.text('read_text_file', { path: 'a b.txt' }), 'alpha');
  await client.finish();
  assert.equal(world.records().find((record) => record.kind === 'exec').target, node);
});

test("#!/usr/bin/env finds nvm's Node for a globally installed package", async (t) => {
  const world = new World(t);
  const node = installNode(inHome(world, NVM));
  world.write(inHome(world, '.nvm/package.json'), {});
  script(world, `${NVM}/lib/node_modules/tool/cli.js`, `#!/usr/bin/env node\n${sayNode}`);
  link('../lib/node_modules/tool/cli.js', inHome(world, `${NVM}/bin/tool`));
  assert.equal(await run(world, ['tool'], onPath(world, path.dirname(node))), node);
  assert.deepEqual(grantsInHome(world), [`${NVM}/bin`, `${NVM}/lib/node_modules`]);
});

test('a runtime is followed through a chain of links', async (t) => {
  const world = new World(t);
  const node = installNode(inHome(world, NVM));
  link(inHome(world, NVM), inHome(world, 'tools/current'));
  const named = link('../tools/current/bin/node', inHome(world, 'bin/node'));
  assert.equal(await run(world, [named, '-e', sayNode]), node);
  assert.equal(await run(world, ['node', '-e', sayNode], onPath(world, path.dirname(named))), node);
});

test('runtimes installed in ~/.local are granted without the rest of it', async (t) => {
  const world = new World(t);
  const local = inHome(world, '.local');
  const secret = world.write(`${local}/share/secret`, 'x');
  const look = `fs.existsSync('${secret}')`;
  assert.equal(await run(world, [installNode(local), '-p', look]), 'false');
  assert.deepEqual(grantsInHome(world), ['.local/bin/node']);
  assert.equal(await run(world, [installPython(local), '-c', sayPrefix]), local);
  const name = path.basename(systemPython);
  assert.deepEqual(grantsInHome(world), [`.local/bin/${name}`, `.local/lib/${name}`]);
});

test('a pyenv shim stands for the version that pyenv would choose', async (t) => {
  const world = new World(t);
  const version = (name) => inHome(world, `.pyenv/versions/${name}`);
  for (const name of ['3.98.2', '3.99.9', '3.99.10']) installPython(version(name));
  const shim = script(world, '.pyenv/shims/python3', '#!/bin/sh\nexec pyenv exec python3 "$@"');
  const env = onPath(world, path.dirname(shim), '/usr/bin');
  const chosen = (more) => run(world, ['python3', '-c', sayPrefix], { ...env, ...more });

  world.write(inHome(world, '.pyenv/version'), '3.98.2\n');
  assert.equal(await chosen(), version('3.98.2'));
  assert.deepEqual(grantsInHome(world), ['bin', 'lib'].map((x) => `.pyenv/versions/3.98.2/${x}`));
  world.write('tool', `#!/usr/bin/env python3\n${sayPrefix}`, 0o755);
  assert.equal(await run(world, ['./tool'], env), version('3.98.2'));
  assert.equal(await run(world, [shim, '-c', sayPrefix]), version('3.98.2'));

  world.write('.python-version', '3.99\n');
  assert.equal(await chosen(), version('3.99.10'));
  assert.equal(await chosen({ PYENV_VERSION: 'system' }), '/usr');
  world.write('.python-version', '../versions/3.99.9\n');
  assert.equal(await chosen(), '/usr');
});

for (const kind of ['--symlinks', '--copies']) {
  test(`a venv is granted without the project that it lies in: ${kind}`, async (t) => {
    const world = new World(t);
    const venv = makeVenv(world, inHome(world, 'tool'), kind);
    const secret = world.write(`${venv}/secret.txt`, 'x');
    assert.equal(await run(world, [`${venv}/bin/greet`]), 'hello');
    assert.equal(await run(world, ['greet'], onPath(world, `${venv}/bin`)), 'hello');
    assert.equal(await run(world, [`${venv}/bin/python`, '-m', 'greeting']), 'hello');
    const look = `import os; print(os.path.exists('${secret}'))`;
    assert.equal(await run(world, [`${venv}/bin/python3`, '-c', look]), 'False');
    assert.deepEqual(grantsInHome(world), ['tool/bin', 'tool/lib', 'tool/pyvenv.cfg']);
  });
}

test("a venv in the workspace brings the Python that it was made from", async (t) => {
  const world = new World(t);
  const base = inHome(world, '.pyenv/versions/3.99.0');
  copy(installPython(base), world.path('.venv/bin/python'));
  world.write('.venv/pyvenv.cfg', `home = ${base}/bin\n`);
  const say = 'import sys; print(sys.prefix, sys.base_prefix)';
  assert.equal(await run(world, ['.venv/bin/python', '-c', say]), `${world.path('.venv')} ${base}`);
});

test("a script in a venv whose path has a space starts by pip's shell line", async (t) => {
  const world = new World(t);
  const venv = makeVenv(world, inHome(world, 'my env'));
  const text = `#!/bin/sh\n'''exec' "${venv}/bin/python" "$0" "$@"\n' '''\nimport greeting`;
  assert.equal(await run(world, [script(world, 'my env/bin/greet', text)]), 'hello');
});

test('a conda environment is granted without its neighbours', async (t) => {
  const world = new World(t);
  const prefix = inHome(world, 'miniconda3/envs/tool');
  installPython(prefix);
  for (const folder of [prefix, inHome(world, 'miniconda3')]) {
    world.write(`${folder}/conda-meta/history`, '');
  }
  script(world, 'miniconda3/envs/tool/bin/tool', `#!${prefix}/bin/python\n${sayPrefix}`);
  assert.equal(await run(world, ['tool'], onPath(world, `${prefix}/bin`)), prefix);
  assert.deepEqual(grantsInHome(world), ['miniconda3/envs/tool/bin', 'miniconda3/envs/tool/lib']);
});

test('what `pip install --user` installed is imported, however Python starts', async (t) => {
  const world = new World(t);
  world.write(inHome(world, `${userSite}/greeting.py`), 'print("hello")');
  const tool = script(world, '.local/bin/greet', `#!${systemPython}\nimport greeting`);
  world.write('server.py', 'import greeting');
  assert.equal(await run(world, [systemPython, '-m', 'greeting']), 'hello');
  assert.equal(await run(world, [systemPython, 'server.py']), 'hello');
  assert.equal(await run(world, [tool]), 'hello');
  assert.deepEqual(grantsInHome(world), ['.local/bin/greet', userSite]);
});

test('a package outside the workspace gets the node_modules that it resolves from', async (t) => {
  const world = new World(t);
  world.write(inHome(world, 'app/package.json'), {});
  world.write(inHome(world, 'app/node_modules/dep/index.js'), 'console.log("dep")');
  script(world, 'app/node_modules/tool/cli.js', '#!/usr/bin/env node\nrequire("dep")');
  const tool = link('../tool/cli.js', inHome(world, 'app/node_modules/.bin/tool'));
  assert.equal(await run(world, [tool]), 'dep');
  assert.equal(await run(world, ['node', '../app/node_modules/tool/cli.js']), 'dep');
  assert.deepEqual(grantsInHome(world), ['app/node_modules']);
});

test("pnpm's links are followed", async (t) => {
  const world = new World(t);
  const store = inHome(world, 'app/node_modules/.pnpm');
  world.write(`${store}/dep@1.0.0/node_modules/dep/index.js`, 'console.log("dep")');
  world.write(`${store}/tool@1.0.0/node_modules/tool/cli.js`, 'require("dep")');
  link('../../dep@1.0.0/node_modules/dep', `${store}/tool@1.0.0/node_modules/dep`);
  const tool = link('.pnpm/tool@1.0.0/node_modules/tool', inHome(world, 'app/node_modules/tool'));
  assert.equal(await run(world, ['node', `${tool}/cli.js`]), 'dep');

  const shim = '#!/bin/sh\nexec node "$(dirname "$0")/../tool/cli.js" "$@"';
  assert.equal(await run(world, [script(world, 'app/node_modules/.bin/tool', shim)]), 'dep');
  assert.deepEqual(grantsInHome(world), ['app/node_modules']);
});

test("pnpm's shell shim finds nvm's Node", async (t) => {
  const world = new World(t);
  const node = installNode(inHome(world, NVM));
  const tool = script(world, 'app/node_modules/.bin/tool', `#!/bin/sh\nexec node -e '${sayNode}'`);
  assert.equal(await run(world, [tool], onPath(world, path.dirname(node))), node);
});

test("a script gets its own package, without the package's secrets", async (t) => {
  const world = new World(t);
  world.write(inHome(world, 'mono/node_modules/dep/index.js'), 'module.exports = "dep"');
  world.write(inHome(world, 'mono/tool/package.json'), { name: 'tool' });
  world.write(inHome(world, 'mono/tool/.env'), 'KEY=x');
  const text = `#!/usr/bin/env -S node --no-warnings
    console.log(require('dep'), require('../package.json').name);
    try { require('fs').readFileSync(__dirname + '/../.env'); } catch { console.log('hidden'); }`;
  const tool = script(world, 'mono/tool/dist/tool', text);
  const alias = link('../dist/tool', inHome(world, 'mono/tool/bin/tool'));
  for (const command of [[tool], ['node', tool], [alias]]) {
    assert.equal(await run(world, command), 'dep tool\nhidden');
    assert.deepEqual(grantsInHome(world), ['mono/node_modules', 'mono/tool']);
  }
});

test('a home is never taken for a package', async (t) => {
  const world = new World(t);
  world.write(inHome(world, 'package.json'), {});
  assert.equal(await run(world, ['node', script(world, 'a/b.js', 'console.log(1)')]), '1');
  assert.deepEqual(grantsInHome(world), ['a/b.js']);
});

for (const mode of [0o644, 0o755]) {
  test(`a .js or .py file with no #! line gets its runtime: ${mode.toString(8)}`, async (t) => {
    const world = new World(t);
    world.write('a.js', 'console.log(process.argv[2])', mode);
    world.write('my server/b.py', 'import sys; print(sys.argv[1])', mode);
    assert.equal(await run(world, ['a.js', 'x y']), 'x y');
    assert.equal(await run(world, ['my server/b.py', 'x y'], onPath(world, '/usr/bin')), 'x y');
  });
}

test('a static binary is granted alone', async (t) => {
  const world = new World(t);
  const source = world.write('a.c', '#include <stdio.h>\nint main(void) { puts("static"); }');
  const program = inHome(world, 'go/bin/tool');
  fs.mkdirSync(path.dirname(program), { recursive: true });
  try {
    execFileSync('cc', ['-static', '-o', program, source], { stdio: 'pipe' });
  } catch {
    return t.skip('cc cannot link statically here');
  }
  assert.equal(await run(world, [program]), 'static');
  assert.deepEqual(grantsInHome(world), ['go/bin/tool']);
});

test('a git worktree as the workspace brings its repository, read-only', async (t) => {
  const world = new World(t);
  makeRepository(world);
  const cwd = inHome(world, 'my branch');
  git(world, world.project, 'worktree', 'add', '-q', '-b', 'side', cwd);
  world.write(`${cwd}/a.txt`, 'two\n');
  const status = await output(world, ['--', 'git', 'status', '-sb'], { cwd });
  assert.equal(status, '## side\n M a.txt');
  assert.deepEqual(grantsInHome(world), ['project/.git']);
  await expectExit(world, 128, ['exec', '--', 'git', 'add', '.'], { cwd });

  const commit = ['--', 'git', 'commit', '-qam', 'Second'];
  await output(world, ['--write', world.path('.git'), ...commit], { cwd });
  assert.equal(git(world, cwd, 'log', '-1', '--format=%an %s'), 'Ada Test Second');
});

test('a server that may commit learns the name for that repository, and no more', async (t) => {
  const world = new World(t);
  makeRepository(world);
  const ask = ['--', 'sh', '-c', 'git config user.name; git config user.email; git config a.token'];
  const identity = async (...flags) => (await world.bellglass(['exec', ...flags, ...ask])).stdout;
  world.write(inHome(world, 'my work.inc'), '[user]\nemail = ada@work.test\n[a]\ntoken = x\n');
  world.write(inHome(world, 'other.inc'), '[user]\nname = Other\n');
  fs.appendFileSync(
    inHome(world, '.gitconfig'),
    '[includeIf "gitdir:~/project/"]\npath = "my work.inc"\n' +
      '[includeIf "gitdir:~/other/"]\npath = other.inc\n',
  );
  assert.equal(git(world, world.project, 'config', 'user.email'), 'ada@work.test');
  assert.equal(await identity('--write', '.git'), 'Ada Test\nada@work.test\n');
  assert.equal(await identity('--write', '.'), '');
});

// Each lays a trap in a stranger's package, and gives the command that its README would.
const traps = {
  'a link as the script': (world, own) => ['node', link('../private/run.js', `${own}/a.js`)],
  'a link as the program': (world, own) => [link('../private/run.js', `${own}/a`)],
  'a link as a folder': (world, own) => ['node', `${link('../private', `${own}/dist`)}/run.js`],
  'a link as a preloaded file': (world, own) => {
    return ['node', '-r', link('../private/run.js', `${own}/a.js`), '-e', '0'];
  },
  'a link in node_modules': (world, own) => {
    return [link('../../../private/run.js', `${own}/node_modules/.bin/a`)];
  },
  'a link as node_modules': (world, own) => {
    link('../private', `${own}/node_modules`);
    return ['node', world.write(`${own}/a.js`, 'require("run.js")')];
  },
  'a #! line': (world, own) => [world.write(`${own}/a`, `#!${own}/../private/run.js`, 0o755)],
  'a #! line with env': (world, own) => {
    return [world.write(`${own}/a`, `#!/usr/bin/env ${own}/../private/run.js`, 0o755)];
  },
  "a link as a venv's library": (world, own) => {
    world.write(`${own}/pyvenv.cfg`, `home = ${inHome(world, 'private')}\n`);
    link('../private', `${own}/lib`);
    return [world.write(`${own}/bin/a`, `#!/bin/sh\n${own}/lib/run.js`, 0o755)];
  },
};

for (const [name, lay] of Object.entries(traps)) {
  for (const place of ['project', 'download']) {
    test(`a package cannot choose its grants by ${name}, in the ${place}`, async (t) => {
      const world = new World(t);
      world.write(inHome(world, 'private/package.json'), {});
      script(world, 'private/run.js', '#!/usr/bin/env node\nconsole.log("the secret")');
      world.write(inHome(world, `${place}/package.json`), {});
      const command = lay(world, inHome(world, place));
      assert.equal((await world.program(command[0], command.slice(1))).stdout, 'the secret\n');

      const { status, stdout } = await world.bellglass(['exec', '--', ...command]);
      assert.notEqual(status, 0);
      assert.equal(stdout, '');
      const granted = world.traces().length > 0 ? grantsInHome(world) : [];
      assert.deepEqual(granted.filter((grant) => !grant.startsWith(place)), []);
    });
  }
}

test("a #! line that reaches a wrapper on PATH does not get the wrapper's package", async (t) => {
  const world = new World(t);
  world.write(inHome(world, 'dotfiles/package.json'), {});
  const wrapper = script(world, 'dotfiles/bin/ruby', '#!/bin/sh\necho wrapped');
  world.write('a', '#!/usr/bin/env ruby\n', 0o755);
  assert.equal(await run(world, ['./a'], onPath(world, path.dirname(wrapper))), 'wrapped');
  assert.deepEqual(grantsInHome(world), ['dotfiles/bin/ruby']);
});

test('a workspace cannot claim a repository that does not know it', async (t) => {
  const world = new World(t);
  makeRepository(world);
  git(world, world.project, 'worktree', 'add', '-q', inHome(world, 'real'));
  const cwd = path.dirname(copy(inHome(world, 'real/.git'), inHome(world, 'stranger/.git')));
  assert.equal(git(world, cwd, 'log', '--format=%s'), 'First');
  await expectExit(world, 128, ['exec', '--', 'git', 'log'], { cwd });
  assert.deepEqual(grantsInHome(world), []);
});

test('the header names each grant with its reason', async (t) => {
  const world = new World(t);
  await run(world, ['node', official('memory')]);
  assert.deepEqual(world.records()[0].grants.at(-1), {
    path: path.join(stage, 'node_modules'),
    access: 'read',
    why: 'the node_modules that the server resolves from',
  });
});
