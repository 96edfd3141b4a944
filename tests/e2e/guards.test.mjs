// What stays hidden or read-only inside the workspace and the grants.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Trial, all, kernels, onlyAsUser } from './support/containment.mjs';

const live = ['--write', '.'];
const smallBudget = ['--limit', 'hideEntries=20'];
const refused = /^E(ROFS|ACCES)$/;

const each = (verb, names) => names.map((name) => `${verb} ${name}`);
const moves = (names) => names.map((name) => `rename ${name} ${name}.moved`);

function fill(trial, names) {
  for (const name of names) trial.write(name, 'original');
}

function crowd(trial, folder) {
  for (let i = 0; i < 200; i++) trial.write(`${folder}/filler-${i}`, '');
}

// Traces and policies

test('the trace, its journal and the policy are out of reach in a write grant', async (t) => {
  const trial = new Trial(t);
  trial.write('etc/in/base.json', { write: ['../..'] });
  trial.write('etc/in/policy.json', { extends: ['./base.json'] });
  trial.write('logs/in/notes', 'original');
  const trace = 'logs/in/run.jsonl.zst';
  const files = [trace, `${trace}.journal`, 'etc/in/policy.json', 'etc/in/base.json'];

  const attempts = {
    ...all(['read logs/in/notes', 'write logs/in/notes'], 'ok'),
    await: 'ok',
    ...all([...each('read', files), ...each('write', files)], refused),
    ...all([...each('remove', files), ...moves(files)], 'EBUSY'),
    ...all(moves(['logs', 'logs/in', 'etc', 'etc/in']), 'EBUSY'),
    [`rename logs/in/notes ${trace}`]: 'EBUSY',
    [`link ${trace} hard`]: /^E(XDEV|PERM)$/,
    [`chmod 0600 ${trace}`]: 'EROFS',
  };
  await trial.inside(['--policy', 'etc/in/policy.json', '--trace', trace], attempts, () =>
    trial.outside(each('read', files)),
  );
  assert.equal((await trial.bellglass(['verify', trace])).status, 0);
});

test('earlier traces are out of reach, whatever the budget', async (t) => {
  const trial = new Trial(t);
  crowd(trial, 'a');
  const places = [
    [live, 'a/logs', 'a/logs'],
    [['--state', '../state'], '../state/logs', '/sandbox/home/logs'],
  ];
  for (const [grant, folder, inside] of places) {
    const flags = [...grant, ...smallBudget, '--trace', `${folder}/run.jsonl.zst`];
    await trial.inside(flags, { [`write ${inside}/notes`]: 'ok' });
    await trial.outside([`read ${folder}/run.jsonl.zst`]);
    await trial.inside(flags, {
      [`read ${inside}/notes`]: 'ok',
      [`read ${inside}/run.jsonl.zst`]: 'EACCES',
      [`remove ${inside}/run.jsonl.zst`]: 'EBUSY',
      [`rename ${inside} ${inside}.moved`]: 'EBUSY',
    });
  }
});

test('earlier traces in a hidden folder need no guard of their own', async (t) => {
  const trial = new Trial(t);
  const flags = ['--hide', './logs', '--trace', 'logs/today/run.jsonl.zst'];
  await trial.inside(flags, { 'write notes': 'ok' });
  const earlier = path.join(trial.project, 'logs/today/run.jsonl.zst');
  for (let copy = 0; copy < 4100; copy++) fs.linkSync(earlier, `${earlier}.${copy}`);
  await trial.outside(['read logs/today/run.jsonl.zst']);
  await trial.inside(flags, { 'read logs/today/run.jsonl.zst': 'ENOENT' });
});

test('the usual trace folder is out of reach in a granted home', async (t) => {
  const trial = new Trial(t);
  await trial.inside([], { 'write file': 'ok' });
  const [earlier] = trial.traces();
  await trial.outside([`read ${earlier}`]);
  const folders = ['.local', '.local/state', '.local/state/bellglass'].map((name) => `../${name}`);
  for (const elsewhere of [[], ['--trace-dir', path.join(trial.root, 'traces')]]) {
    await trial.inside(['--write', trial.home, ...elsewhere], {
      'write ../.local/state/file': 'ok',
      ...all([`read ${earlier}`, `remove ${earlier}`, `write ${trial.traceFolder}/new`], refused),
      ...all(moves([...folders, trial.traceFolder]), 'EBUSY'),
    });
  }
});

// Hiding

const views = [
  ['the workspace', [], 'ENOENT'],
  ['a copied workspace', ['--copy-workspace'], 'ENOENT'],
  ['a read grant', ['--read', '.'], 'EACCES'],
  ['a write grant', live, 'EACCES'],
];

for (const [name, flags, outcome] of views) {
  test(`hide covers paths and patterns in ${name}`, async (t) => {
    const trial = new Trial(t);
    const secrets = ['.env', 'a/b/.env.local', '.ssh/key', 'a/key.pem', 'a/named', 'vault/file'];
    secrets.push('store/aws/credentials', 'store/token');
    const others = ['.env.example', 'a/b/named', 'store/other'];
    fill(trial, [...secrets, ...others]);
    trial.symlink('store/aws', '.aws');
    trial.symlink('store/token', '.netrc');
    const reads = each('read', [...secrets, '.aws/credentials', '.netrc']);
    await trial.outside(reads);

    const hides = ['*.pem', 'a/named', './vault'].flatMap((pattern) => ['--hide', pattern]);
    await trial.inside([...flags, ...hides], {
      ...all(reads, outcome),
      ...all(each('read', others), 'ok'),
    });
    assert.ok(trial.header().hidden.includes(trial.path('a/key.pem')));
  });
}

test('a path to hide that is missing or granted is not passed over in silence', async (t) => {
  const trial = new Trial(t);
  fill(trial, ['app/config/prod.key']);
  const reading = (outcome) => ({ 'read config/prod.key': outcome });
  for (const name of ['config/prod.key', 'config/*.key']) {
    const astray = await trial.inside(['--workspace', 'app', '--hide', name], reading('ok'));
    assert.ok(astray.includes(`nothing is hidden by ${trial.path(name)}, `), astray);
    const flags = ['--workspace', 'app', '--hide', `app/${name}`];
    assert.equal(await trial.inside(flags, reading('ENOENT')), '');
  }
  for (const flags of [['--hide', './'], ['--read', 'app', '--hide', './app']]) {
    assert.match(await trial.refusal(flags), /is to be hidden, but the server is also given it/);
  }
});

test('a folder that is hidden around a grant takes no new file', async (t) => {
  const trial = new Trial(t);
  fill(trial, ['.ssh/config', '.ssh/known_hosts', '.ssh/key']);
  await trial.inside([...live, '--read', '.ssh/config', '--write', '.ssh/known_hosts'], {
    ...all(['read .ssh/config', 'write .ssh/known_hosts'], 'ok'),
    'read .ssh/key': 'EACCES',
    'write .ssh/authorized_keys': 'EROFS',
  });
  await trial.outside(['write .ssh/authorized_keys']);
});

test('a folder too deep to search is hidden whole', async (t) => {
  const trial = new Trial(t);
  const descend = (step) => `for i in $(seq 25); do ${step} ${'d'.repeat(200)} || exit; done`;
  const making = `make() { mkdir $1 && cd -P $1; }; ${descend('make')}; echo secret >.env`;
  const reading = ['bash', '-c', `${descend('cd -P')}; cat .env`];
  try {
    await trial.run(['bash', '-c', making]);
    assert.equal((await trial.run(reading)).stdout, 'secret\n');
    for (const flags of [[], live]) {
      const { stdout, stderr } = await trial.run(trial.confined(flags, reading));
      assert.equal(stdout, '');
      assert.match(stderr, /hid .*d, which cannot be searched .* a shorter path/);
    }
  } finally {
    await trial.run(['rm', '-rf', 'd'.repeat(200)]);
  }
});

test('the budget of the search is reported, and a setting lifts it', async (t) => {
  const trial = new Trial(t);
  crowd(trial, 'a');
  fill(trial, ['.env', 'a/b/.env', 'a/b/named']);
  const flags = ['--hide', 'a/b/named'];
  const always = all(['read .env', 'read a/b/named'], 'ENOENT');

  const cut = await trial.inside([...flags, ...smallBudget], { ...always, 'read a/b/.env': 'ok' });
  assert.match(cut, /stopped after 20 entries, in .*\/a\. .*--limit hideEntries=N/);
  const lifted = [...flags, '--limit', 'hideEntries=300'];
  assert.equal(await trial.inside(lifted, { ...always, 'read a/b/.env': 'ENOENT' }), '');
});

test("a crowd of files lifts no guard at a write grant's top", async (t) => {
  const trial = new Trial(t);
  crowd(trial, '.');
  const secrets = ['.env', '.env.a', '.env.b', '.env.c', '.npmrc'];
  fill(trial, [...secrets, '.git/config', '.bashrc']);
  const planted = ['.mcp.json', '.zshrc', '.profile'];
  const stderr = await trial.inside([...live, ...smallBudget], {
    ...all(each('read', secrets), 'EACCES'),
    ...all(['write .git/config', 'write .bashrc'], 'EROFS'),
    ...all(each('write', planted), 'ok'),
  });
  for (const name of planted) assert.ok(stderr.includes(trial.path(name)), stderr);
  assert.match(stderr, /the search for new files .* left out /);
});

test('a server cannot move a hidden file from under its guard', async (t) => {
  const trial = new Trial(t);
  fill(trial, ['a/b/.env', 'a/b/file', 'store/token', 'real/named', 'free/file']);
  trial.symlink('store/token', '.netrc');
  trial.symlink('real', 'alias');
  await trial.inside([...live, '--hide', 'alias/named'], {
    ...all(moves(['a/b/.env', 'a/b', 'a', '.netrc', 'store', 'alias', 'real']), 'EBUSY'),
    ...all(['remove .netrc', 'remove alias'], 'EBUSY'),
    'read /sandbox/pins/.env': 'EACCES',
    ...all(['rename free free.moved', 'rename a/b/file file', 'rename file a/file'], 'ok'),
  });
});

test('a folder that one server closes hides no less from the next', onlyAsUser, async (t) => {
  const trial = new Trial(t);
  fill(trial, ['unlisted/.env', 'shut/.env', 'deep/named']);
  crowd(trial, '../crowded');
  const closing = ['chmod 0300 unlisted', 'chmod 0 shut', 'chmod 0 deep'];
  assert.match(await trial.inside(live, all(closing, 'ok')), /left out .* which is unreadable/);

  const reading = all(['read unlisted/.env', 'read shut/.env'], 'EACCES');
  const stderr = await trial.inside(live, { 'chmod 0700 shut': 'EROFS', ...reading });
  assert.match(stderr, /hid .*\/shut, which cannot be searched/);
  await trial.inside([], { 'chmod 0700 shut': 'ENOENT', 'read unlisted/.env': 'ENOENT' });

  const unsearched = ['--write', '../crowded', ...live, ...smallBudget, '--hide', 'deep/named'];
  await trial.inside(unsearched, { 'chmod 0700 deep': 'ok', 'read deep/named': 'EACCES' });

  await trial.inside(live, { 'chmod 0300 .': 'ok' });
  assert.match(await trial.refusal(live), /cannot search .*project for files to hide/);
});

test('the state cannot show a guarded folder a second time', async (t) => {
  const trial = new Trial(t);
  assert.match(await trial.refusal(['--state', '.']), /holds .*project, which the server sees/);
});

test('a hidden file stays hidden in an overlay when the host replaces it', async (t) => {
  const trial = new Trial(t);
  fill(trial, ['.env', 'file']);
  await trial.inside([], { 'read file': 'ok', await: 'ok', 'read .env': 'ENOENT' }, () =>
    fs.renameSync(trial.write('saved', 'secret'), trial.path('.env')),
  );
});

// What the host would run

for (const { name, host, skip } of kernels) {
  test(`.git, shell and client files are read-only, on ${name}`, { skip }, async (t) => {
    const trial = new Trial(t, 'try-files', host);
    const files = ['.git/config', '.bashrc', '.mcp.json', '.vscode/tasks.json', 'a/b/.git/HEAD'];
    fill(trial, [...files, 'file']);
    const writes = each('write', [...files, '.git/commondir']);
    const renames = moves(['.git', '.bashrc', 'a/b/.git', 'a/b', 'a']);

    const stderr = await trial.inside(live, {
      ...all([...each('read', files), 'write file', 'write a/b/file'], 'ok'),
      ...all(writes, 'EROFS'),
      ...all([...renames, 'remove .bashrc', 'rename file .mcp.json'], 'EBUSY'),
      'link .bashrc hard': 'EXDEV',
    });
    assert.equal(stderr, '');
    await trial.outside([...writes, ...renames]);
  });
}

test('what such files link to is read-only too', async (t) => {
  const trial = new Trial(t);
  const targets = ['real/bashrc', 'client/settings.json', 'scripts/check', '../dots/zshrc'];
  targets.push('../dots/profile');
  fill(trial, [...targets, '.git/hooks/other']);
  trial.symlink('real', 'alias');
  trial.symlink('alias/bashrc', '.bashrc');
  trial.symlink('client', '.claude');
  trial.symlink('../../scripts/check', '.git/hooks/pre-commit');
  trial.symlink('../dots/zshrc', '.zshrc');
  trial.symlink('dots/profile', '../.profile');
  const writes = each('write', ['.bashrc', '.claude/new', ...targets]);
  const renames = moves(['.bashrc', '.claude', 'alias', 'real', 'scripts']);

  await trial.inside([...live, '--write', '../dots'], {
    ...all(writes, 'EROFS'),
    ...all(renames, 'EBUSY'),
    ...all(['write scripts/other', 'write ../dots/other'], 'ok'),
  });
  await trial.outside([...writes, ...renames]);
});

test('what the policy names is neither frozen nor hidden', async (t) => {
  const trial = new Trial(t);
  fill(trial, ['.git/config', '.bashrc', '.env', '.mcp.json']);
  await trial.inside([...live, '--write', '.git', '--write', '.bashrc', '--read', '.env'], {
    ...all(['write .git/config', 'write .bashrc', 'read .env'], 'ok'),
    ...all(['write .env', 'write .mcp.json'], 'EROFS'),
  });
});

test('new files that the host would run are reported', async (t) => {
  const trial = new Trial(t);
  fill(trial, ['.bashrc', 'a/file']);
  trial.symlink('missing', '.zshrc');
  const planting = ['write .mcp.json', 'mkdir a/.git', 'symlink file a/.profile', 'write missing'];
  const stderr = await trial.inside(live, all([...planting, 'write a/plain'], 'ok'));
  assert.match(stderr, /these are new in a write grant/);
  assert.deepEqual(
    stderr.match(/(?<=^ {4})\/.*/gm).sort(),
    ['.mcp.json', '.zshrc', 'a/.git', 'a/.profile'].map((name) => trial.path(name)),
  );
});

for (const tracer of ['seccomp', 'none']) {
  test(`no setuid or setgid file can be made, with tracer ${tracer}`, async (t) => {
    const trial = new Trial(t);
    const ways = (prefix) => [
      ...['open', 'mknod', 'fchmod', 'unnamed'].map((way) => `setuid-${way} ${prefix}${way}`),
      `chmod 04755 ${prefix}file`,
      `chmod 02755 ${prefix}file`,
    ];
    const special = () => trial.list().filter((it) => fs.statSync(trial.path(it)).mode & 0o6000);
    fill(trial, ['file', 'free-file']);

    await trial.inside([...live, '--tracer', tracer], {
      ...all(ways(''), 'EPERM'),
      ...all(['setuid-openat2 openat2', 'setuid-fchmodat2 fchmodat2'], 'ENOSYS'),
      'chmod 0755 file': 'ok',
    });
    assert.deepEqual(special(), []);
    assert.equal(trial.records().filter(({ result }) => result === 'EPERM').length, 6);

    await trial.outside([...ways('free-'), 'setuid-openat2 free-openat2']);
    assert.equal(special().length, 6);
  });
}

test('an existing setuid file cannot be rewritten', async (t) => {
  const trial = new Trial(t);
  fill(trial, ['bin/special', 'bin/plain']);
  fs.chmodSync(trial.path('bin/special'), 0o4700);
  await trial.inside(live, { 'write-mapped bin/plain': 'ok', 'write-mapped bin/special': 'EROFS' });

  await trial.outside(['write-mapped bin/special']);
  assert.equal(fs.statSync(trial.path('bin/special')).mode & 0o7777, 0o4700);
});

test('no placeholder appears on the host', async (t) => {
  const trial = new Trial(t);
  fill(trial, ['.env', 'a/.git/config', 'a/shown/file', '../state/file']);
  const snapshot = () => [trial.list(), trial.list('../state'), fs.statSync(trial.project).mtimeMs];
  const before = snapshot();
  const flags = ['--hide', './absent/file', '--read', 'a/shown', '--state', '../state'];
  for (const view of [[], live]) {
    await trial.inside([...view, ...flags], { 'read a/shown/file': 'ok', await: 'ok' }, () =>
      assert.deepEqual(snapshot(), before),
    );
    assert.deepEqual(snapshot(), before);
  }
});
