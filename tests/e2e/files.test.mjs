// What a confined command can read and write, and as whom.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import {
  Trial,
  afterMounting,
  all,
  descendants,
  hinder,
  kernels,
  onlyAsRoot,
} from './support/containment.mjs';

const NOBODY = 65534;
const refused = /^E(ROFS|ACCES)$/;

for (const { name, host, skip } of kernels) {
  test(`nothing outside the grants can be read, on ${name}`, { skip }, async (t) => {
    const trial = new Trial(t, 'try-files', host);
    const secret = trial.write('../secret', 'secret');
    trial.write('../shown/file', 'public');
    trial.write('../live/file', 'public');
    for (const folder of ['.', '../shown', '../live']) trial.symlink(secret, `${folder}/link`);
    const ways = [secret, 'link', '../shown/link', '../live/link', '../live/../secret'];
    ways.push(`/proc/self/root${secret}`, '/proc/self/cwd/../secret');
    ways.push(`/proc/${process.pid}/root${secret}`, `../../../../../..${secret}`);
    const reads = ways.map((way) => `read ${way}`);
    await trial.outside(reads);

    await trial.inside(['--read', '../shown', '--write', '../live'], {
      ...all(['read ../shown/file', 'read ../live/file'], 'ok'),
      ...all(reads, 'ENOENT'),
      [`read /proc/1/root${secret}`]: 'EACCES',
      [`symlink ${secret} ../live/new`]: 'ok',
      'read ../live/new': 'ENOENT',
      [`link ${secret} ../live/hard`]: 'ENOENT',
    });
  });

  test(`nothing outside the write grants can be changed, on ${name}`, { skip }, async (t) => {
    const trial = new Trial(t, 'try-files', host);
    const files = ['file', '../secret', '../shown/file'];
    for (const file of [...files, '../live/file']) trial.write(file, 'original');
    trial.symlink('../secret', '../live/link');
    trial.symlink('../shown/file', '../live/link-to-shown');

    // The world lies in /tmp, so a write beside the grants lands in the sandbox's own /tmp.
    await trial.inside(['--read', '../shown', '--write', '../live'], {
      ...all(['write file', 'write ../secret', 'write ../live/link', 'write ../live/file'], 'ok'),
      ...all(['write ../shown/file', 'write ../live/link-to-shown', 'write /new'], refused),
      ...all(['remove ../shown/file', 'chmod 0 ../shown/file', 'mkdir ../shown/new'], refused),
      'write /proc/self/comm': refused,
      'link ../shown/file ../live/hard': 'EXDEV',
      'rename ../shown/file ../live/moved': 'EXDEV',
    });
    for (const file of files) assert.equal(trial.read(file), 'original', file);
    assert.equal(trial.read('../live/file'), 'changed');

    await trial.outside(['write ../live/link', 'write ../live/link-to-shown']);
    assert.equal(trial.read('../secret'), 'changed');
  });
}

test('a descriptor that the client left open does not reach the server', async (t) => {
  const leaky = ['sh', '-c', 'exec "$@" 3<../secret 9<../secret 8<..', 'sh'];
  const trial = new Trial(t, 'try-files', leaky);
  trial.write('../secret', 'secret');
  await trial.outside(['read-inherited 3', 'read-inherited 9', 'read /proc/self/fd/8/secret']);

  const numbers = Array.from({ length: 61 }, (_, i) => i + 3);
  await trial.inside([], {
    ...all(
      numbers.map((fd) => `read-inherited ${fd}`),
      'EBADF',
    ),
    'read /proc/self/fd/8/secret': 'ENOENT',
    'read /proc/1/fd/3': 'EACCES',
  });
});

test('set-up follows no link that a server could have planted', async (t) => {
  const trial = new Trial(t);
  trial.write('../private/secret', 'secret');
  trial.write('../private/policy.json', '{}');
  await trial.inside(['--write', '.'], { 'symlink ../private planted': 'ok' });

  const uses = [
    ['--read', 'planted'],
    ['--write', 'planted/secret'],
    ['--workspace', 'planted'],
    ['--state', 'planted/state'],
    ['--policy', 'planted/policy.json'],
    ['--trace', 'planted/run.jsonl.zst'],
    ['--trace-dir', 'planted/traces'],
  ];
  const complaint = /planted is a link in a folder that the server may write/;
  for (const use of uses) assert.match(await trial.refusal(['--write', '.', ...use]), complaint);
  const entered = { cwd: trial.path('planted'), env: { PWD: trial.path('planted') } };
  assert.match(await trial.refusal(['--write', trial.project], entered), complaint);
  assert.deepEqual(trial.list('../private'), ['policy.json', 'secret']);

  await trial.inside(['--read', 'planted'], { 'read planted/secret': 'ok' });
});

const copies = [
  ['an overlay', [], 'overlay'],
  ['a copy, where the kernel has no overlay', hinder('no-overlay'), 'copy'],
];

for (const [name, host, kind] of copies) {
  test(`changes to the workspace are discarded with ${name}`, async (t) => {
    const trial = new Trial(t, 'try-files', host);
    for (const file of ['kept', 'removed', 'deep/.env']) trial.write(file, 'original');
    trial.symlink(trial.write('../secret', 'secret'), 'link');
    fs.truncateSync(trial.write('large', ''), 17 << 20);
    const before = trial.list();

    const stderr = await trial.inside([], {
      ...all(['read kept', 'write kept', 'remove removed', 'write deep/new'], 'ok'),
      ...all(['read removed', 'read link', 'read deep/.env'], 'ENOENT'),
    });
    assert.match(stderr, /discarded \d changes/);
    assert.deepEqual(trial.list(), before);
    assert.equal(trial.read('kept'), 'original');
    if (trial.header().workspace.kind !== kind) {
      assert.equal(kind, 'overlay');
      t.skip('this host gives no overlay, so it ran on a copy');
    }
  });
}

test('a workspace that holds a mount is copied, mount and all', async (t) => {
  const trial = new Trial(t, 'try-files', afterMounting('mount --bind ../other mounted'));
  trial.write('mounted/covered', 'covered');
  trial.write('../other/file', 'original');
  trial.write('../other/.env', 'secret');
  await trial.inside([], {
    ...all(['read mounted/file', 'write mounted/file'], 'ok'),
    ...all(['read mounted/covered', 'read mounted/.env'], 'ENOENT'),
  });
  assert.equal(trial.header().workspace.kind, 'copy');
  assert.equal(trial.read('../other/file'), 'original');
});

test('a mount inside a read grant is read-only too', async (t) => {
  const trial = new Trial(t, 'try-files', afterMounting('mount --bind ../other ../shown/mounted'));
  trial.write('../shown/mounted/covered', 'covered');
  trial.write('../other/file', 'original');
  await trial.outside(['write ../shown/mounted/file']);
  await trial.inside(['--read', '../shown'], {
    'read ../shown/mounted/file': 'ok',
    'write ../shown/mounted/file': refused,
  });
});

test("started by root, the server is not the host's root", onlyAsRoot, async (t) => {
  const trial = new Trial(t);
  trial.write('file', 'original', 0o600);
  trial.write('../live/file', 'original', 0o600);
  for (const folder of ['.', '../live']) fs.chmodSync(trial.path(folder), 0o700);
  await trial.outside(['read /proc/vmallocinfo']);

  const attempts = {
    ...all(['read file', 'write file', 'read ../live/file', 'write ../live/new'], 'ok'),
    'read /proc/vmallocinfo': 'EACCES',
    await: 'ok',
  };
  await trial.inside(['--write', '../live'], attempts, (child) => {
    const server = descendants(child.pid).find(({ name }) => name === 'try-files');
    const status = fs.readFileSync(`/proc/${server.pid}/status`, 'utf8');
    assert.match(status, new RegExp(`^Uid:(\\t${NOBODY}){4}\\nGid:(\\t${NOBODY}){4}$`, 'm'));
    assert.match(status, /^Groups:\s*$/m);
  });
  assert.equal(fs.statSync(trial.path('../live/new')).uid, 0);
  assert.ok(trial.header().protections.includes('unprivileged-user'));
});

test('without idmaps, root gets a copied workspace and no write grant', onlyAsRoot, async (t) => {
  const ramfs = 'mount -t ramfs -o mode=700 none "$PWD"; (umask 77; echo text >"$PWD/file")';
  const trial = new Trial(t, 'try-files', afterMounting(ramfs));
  await trial.inside([], all(['read file', 'write file', 'write new'], 'ok'));
  assert.equal(trial.header().workspace.kind, 'copy');
  for (const flag of ['--write', '--read']) {
    assert.match(await trial.refusal([flag, '.']), /cannot be idmapped[^]*as an ordinary user/);
  }
});
