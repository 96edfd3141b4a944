// What differs at exit, in the workspace's copy and in write grants.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { expectExit } from './support/traces.mjs';
import { World } from './support/world.mjs';

const digestOf = (input) =>
  `blake2b256:${execFileSync('b2sum', ['-l', '256'], { input }).toString().split(' ')[0]}`;

const script = `
  echo new >new; echo more >>edited; rm removed; rm -r tree; ln -s /etc/passwd link
  echo saved >temporary; mv temporary replaced; : >>opened; cat read >/dev/null
  cp -p sly /tmp/sly; printf SLY >sly; touch -r /tmp/sly sly
  rm -r remade; mkdir remade; echo again >remade/b`;

const expected = [
  'changed edited',
  'changed remade/b',
  'changed replaced',
  'changed sly',
  'created link',
  'created new',
  'deleted remade/a',
  'deleted removed',
  'deleted tree',
  'deleted tree/leaf',
];

async function change(world, flags, commands = script) {
  const names = 'edited removed tree/leaf replaced read sly remade/a remade/b untouched opened';
  for (const name of names.split(' ')) world.write(name, 'sly');
  const { stderr } = await expectExit(world, 0, ['exec', ...flags, '--', 'sh', '-ec', commands]);
  const changes = world.records().filter((record) => record.type === 'change');
  const nameOf = (record) => path.relative(world.project, record.target);
  const list = changes.map((record) => `${record.kind} ${nameOf(record)}`).sort();
  return { list, stderr, at: Object.fromEntries(changes.map((each) => [nameOf(each), each])) };
}

for (const [where, zone, flags] of [
  ['an overlay', 'workspace', []],
  ['a full copy', 'workspace', ['--copy-workspace']],
  ['a write grant', 'grant', ['--write', '.']],
  ['a disposable grant', 'workspace', ['--write', '.', '--disposable']],
]) {
  test(`what was created, changed and deleted in ${where} is recorded`, async (t) => {
    const { list, at } = await change(new World(t), flags);
    assert.deepEqual(list, expected);
    assert.deepEqual([at.new.zone, at.new.size, at.new.digest], [zone, 4, digestOf('new\n')]);
    assert.equal(at.edited.digest, digestOf('slymore\n'));
    assert.deepEqual(
      [at.link.entry, at.link.source, at.link.digest],
      ['link', '/etc/passwd', undefined],
    );
  });
}

test('closed folders and huge sparse files hide nothing and hold nothing up', async (t) => {
  const commands =
    'mkdir shut; echo x >shut/f; chmod 0 shut/f shut; truncate -s 1T huge; chmod 0 .';
  const { list, at } = await change(new World(t), [], commands);
  assert.deepEqual(list, ['created huge', 'created shut', 'created shut/f']);
  assert.deepEqual([at['shut/f'].digest, at.huge.digest], [digestOf('x\n'), undefined]);
});

test('a tree too deep to walk is a gap', async (t) => {
  const world = new World(t);
  await change(world, [], `mkdir -p ${'d/'.repeat(300)}`);
  assert.ok(world.records().some((record) => record.reason === 'changes-unlisted'));
});

test('a link in a write grant gets no file outside it hashed', async (t) => {
  const world = new World(t);
  world.write('../private/key', 'outside');
  const commands = 'mkdir d; echo x >d/key; rm -r d; ln -s ../private d; ln -s ../private/key k';
  const { list, at } = await change(world, ['--write', '.'], commands);
  assert.deepEqual(list, ['created d', 'created k']);
  assert.equal(at.k.digest, undefined);
});

test('what a renamed folder holds in a write grant is recorded', async (t) => {
  const commands = 'mkdir stage; echo x >stage/f; mv stage final; mv tree moved';
  const { list, at } = await change(new World(t), ['--write', '.'], commands);
  const created = ['final', 'final/f', 'moved', 'moved/leaf'].map((name) => `created ${name}`);
  assert.deepEqual(list, [...created, 'deleted tree', 'deleted tree/leaf']);
  assert.equal(at['final/f'].digest, digestOf('x\n'));
});

test('a file that is replaced along with its folder is recorded as changed', async (t) => {
  const world = new World(t);
  world.write('other/leaf', 'other');
  const commands = 'mv tree old; mv other tree; mv -T old remade || true';
  const { list, at } = await change(world, ['--write', '.'], commands);
  assert.deepEqual(
    list.filter((line) => line.startsWith('changed')),
    ['changed tree/leaf'],
  );
  assert.equal(at['tree/leaf'].digest, digestOf('other'));
});

test('a temporary file in a large write grant is not recorded as deleted', async (t) => {
  const world = new World(t);
  for (let i = 0; i < 30; i++) world.write(`tree/many/${i}`, '');
  const flags = ['--write', '.', '--limit', 'hideEntries=20'];
  const { list } = await change(world, flags, 'echo x >new.tmp; mv new.tmp new; rm tree/many/7');
  assert.deepEqual(list, ['created new', 'deleted tree/many/7']);
});

test('--keep-workspace saves the files, and overwrites nothing', async (t) => {
  const world = new World(t);
  const flags = ['--keep-workspace', '../kept'];
  const { stderr } = await change(world, flags, `${script}; head -c 3000000 /dev/zero >big`);
  assert.match(stderr, /files are in .*kept/);
  const kept = fs.readdirSync(world.path('../kept'), { recursive: true }).sort();
  assert.deepEqual(kept, ['big', 'edited', 'new', 'remade', 'remade/b', 'replaced', 'sly']);
  assert.deepEqual([world.read('../kept/edited'), world.read('edited')], ['slymore\n', 'sly']);
  assert.equal(world.read('../kept/big').length, 3000000);

  const again = await expectExit(world, 125, ['exec', ...flags, '--', 'true']);
  assert.match(again.stderr, /no empty folder/);
});

for (const flags of [[], ['--copy-workspace']]) {
  test(`--disposable ${flags} leaves granted folders, files and state as they were`, async (t) => {
    const world = new World(t);
    const names = ['../data/a', '../single', '../state/b'];
    for (const name of names) world.write(name, 'old\n');
    const grants = ['--write', '../data', '--write', '../single', '--state', '../state'];
    const commands = 'for f in ../data/a ../single ~/b; do echo new >>$f; cat $f; done';
    const run = (more) =>
      expectExit(world, 0, ['exec', ...grants, ...more, '--', 'sh', '-ec', commands]);

    assert.equal((await run(['--disposable', ...flags])).stdout, 'old\nnew\n'.repeat(3));
    assert.deepEqual(
      names.map((name) => world.read(name)),
      Array(3).fill('old\n'),
    );
    const changed = world
      .records()
      .flatMap((record) => (record.type === 'change' ? record.target : []));
    assert.deepEqual(changed.sort(), [
      '/sandbox/home/b',
      ...names.slice(0, 2).map((name) => world.path(name)),
    ]);
    await run([]);
    assert.deepEqual(
      names.map((name) => world.read(name)),
      Array(3).fill('old\nnew\n'),
    );
  });
}
