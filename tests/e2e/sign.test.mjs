import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { anyTool, openRaw } from './support/raw.mjs';
import { changeByte, expectExit } from './support/traces.mjs';
import { World } from './support/world.mjs';

async function minisign(world, status, args, input) {
  const result = await world.program('minisign', args, { input });
  assert.equal(result.status, status, result.stdout + result.stderr);
}

async function withKey(t) {
  const world = new World(t);
  await expectExit(world, 0, ['keygen', 'audit.key']);
  return world;
}

async function record(world, flags, options) {
  await expectExit(world, 0, ['exec', ...flags, '--', 'true'], options);
  return world.traces().at(-1);
}

async function verify(world, status, trace, key = 'audit.pub') {
  const { stdout } = await expectExit(world, status, ['verify', '--json', '--key', key, trace]);
  return JSON.parse(stdout);
}

const lastLine = (world, name) => world.read(name).trim().split('\n').at(-1);

test('minisign accepts our keys and signatures', async (t) => {
  const world = await withKey(t);
  assert.equal(fs.statSync(world.path('audit.key')).mode & 0o777, 0o600);
  const server = openRaw(world, ['--sign', 'audit.key', ...anyTool]);
  await server.call('big', { bytes: 6 << 20 });
  await server.finish();
  const [trace] = world.traces();
  await minisign(world, 0, ['-V', '-H', '-p', 'audit.pub', '-m', trace]);
  assert.equal((await verify(world, 0, trace)).signature, 'valid');
  await verify(world, 0, trace, lastLine(world, 'audit.pub'));

  await minisign(world, 0, ['-S', '-s', 'audit.key', '-m', trace, '-t', 'again \x1b[2J']);
  assert.equal((await verify(world, 0, trace)).trustedComment, 'again \x1b[2J');
  const { stdout } = await expectExit(world, 0, ['verify', '--key', 'audit.pub', trace]);
  assert.match(stdout, /Signed with the key [0-9A-F]{16}: again \\x1b\[2J\n/);

  changeByte(trace);
  await minisign(world, 1, ['-V', '-p', 'audit.pub', '-m', trace]);
  await verify(world, 3, trace);
});

test('we accept minisign\'s keys, with and without a password', async (t) => {
  const world = new World(t);
  await minisign(world, 0, ['-G', '-W', '-p', 'audit.pub', '-s', 'audit.key']);
  await verify(world, 0, await record(world, ['--sign', 'audit.key']));

  await minisign(world, 0, ['-G', '-p', 'locked.pub', '-s', 'locked.key'], 'sesame\nsesame\n');
  const name = 'BELLGLASS_SIGN_PASSWORD';
  const args = ['exec', '--sign', 'locked.key', '--env', name, '--', 'env'];
  assert.match((await expectExit(world, 125, args)).stderr, /has a password/);
  const { stdout } = await expectExit(world, 0, args, { env: { [name]: 'sesame' } });
  assert.match(stdout, /^PATH=/m);
  assert.doesNotMatch(stdout, /sesame/);
  await minisign(world, 0, ['-V', '-p', 'locked.pub', '-m', world.traces().at(-1)]);
});

test('a wanted signature that is missing or wrong exits 3', async (t) => {
  const world = await withKey(t);
  await expectExit(world, 0, ['keygen', 'other.key']);
  const problem = async (trace) => (await verify(world, 3, trace)).problem;
  const unsigned = await record(world, []);
  assert.match(await problem(unsigned), /is missing/);
  assert.match(await problem(await record(world, ['--sign', 'other.key'])), /made with the key/);

  // A forger can make a whole trace, which passes without the key.
  const signed = await record(world, ['--sign', 'audit.key']);
  fs.copyFileSync(`${signed}.minisig`, `${unsigned}.minisig`);
  assert.match((await expectExit(world, 0, ['verify', unsigned])).stdout, /was not checked/);
  assert.match(await problem(unsigned), /does not match the trace/);

  const signature = world.read(`${signed}.minisig`);
  world.write(`${signed}.minisig`, signature.replace('timestamp:', 'timestamp:1'));
  assert.match(await problem(signed), /trusted comment/);
  await minisign(world, 0, ['-S', '-l', '-s', 'audit.key', '-m', signed]);
  assert.match(await problem(signed), /legacy/);
  world.write(`${signed}.minisig`, signature);
  fs.truncateSync(signed, fs.statSync(signed).size - 1);
  assert.match(await problem(signed), /does not match the trace/);
});

test('a killed run has no signature', async (t) => {
  const world = await withKey(t);
  const server = openRaw(world, ['--sign', 'audit.key', ...anyTool]);
  await server.call('echo', { value: 'x' });
  server.kill('SIGKILL');
  await server.finished;
  assert.match((await verify(world, 3, 'latest')).problem, /signed only when it is closed/);
});

test('a bad key stops the run before anything starts', async (t) => {
  const world = await withKey(t);
  await expectExit(world, 0, ['keygen', 'linked.key']);
  fs.linkSync(world.path('linked.key'), world.path('second-name'));
  for (const key of ['absent.key', 'audit.pub', 'linked.key', '.']) {
    const args = ['exec', '--sign', key, '--write', '.', '--', 'touch', 'started'];
    assert.match((await expectExit(world, 125, args)).stderr, /signing key/);
  }
  assert.ok(!fs.existsSync(world.path('started')));
  assert.deepEqual(world.traces(), []);
});

test('keygen overwrites nothing', async (t) => {
  const world = await withKey(t);
  const before = [world.read('audit.key'), world.read('audit.pub')];
  await expectExit(world, 64, ['keygen', 'audit.key']);
  await expectExit(world, 64, ['keygen', 'audit']);
  assert.deepEqual([world.read('audit.key'), world.read('audit.pub')], before);
  assert.ok(!fs.existsSync(world.path('audit')));
});

test('the key is out of the server\'s reach, whatever is granted', async (t) => {
  const world = new World(t);
  fs.mkdirSync(world.path('keys'));
  await expectExit(world, 0, ['keygen', 'keys/audit.key']);
  fs.symlinkSync('keys/audit.key', world.path('link'));
  const secret = lastLine(world, 'keys/audit.key');
  const attack = (flags, script) => world.bellglass(['exec', ...flags, '--', 'sh', '-c', script]);
  const read = 'cat keys/audit.key link ~/audit.key >&2';
  const change = 'cd keys; ln *.key l; mv *.key m; cat l m >&2; echo >audit.key; mv ../keys ../k';

  const grants = [[], ['--write', '.'], ['--read', 'keys/audit.key'], ['--state', 'keys']];
  for (const grant of grants) {
    assert.ok((await attack(grant, read)).stderr.includes(secret), `unguarded: ${grant}`);
    const { stderr } = await attack(['--sign', 'link', ...grant], `${read}; ${change}`);
    assert.ok(!stderr.includes(secret), `${grant}`);
    assert.ok(!JSON.stringify(world.records()).includes(secret));
    assert.equal(lastLine(world, 'keys/audit.key'), secret);
    await verify(world, 0, 'latest', 'keys/audit.pub');
  }
});

test('the usual key is hidden from a run that does not sign', async (t) => {
  const world = new World(t);
  const made = JSON.parse((await expectExit(world, 0, ['keygen', '--json'])).stdout);
  const cat = (file) => ['exec', '--read', `${world.home}/.config`, '--', 'cat', file];
  assert.ok((await expectExit(world, 0, cat(made.publicFile))).stdout.includes(made.publicKey));
  await expectExit(world, 1, cat(made.secretFile));
});

test('the signature follows nothing that a server plants', async (t) => {
  const world = await withKey(t);
  const victim = world.write('../victim', 'untouched');
  const plant = 'rm -f run.minisig; ln -sf "$0" run.minisig; ln -s "$0" run-2.minisig';
  const args = ['exec', '--sign', 'audit.key', '--write', '.', '--trace', 'run', '--', 'sh', '-c'];
  await expectExit(world, 0, [...args, plant, victim]);
  assert.equal(fs.readlinkSync(world.path('run-2.minisig')), victim);
  await verify(world, 0, './run');

  await expectExit(world, 0, [...args, 'true']);
  await verify(world, 0, './run-3');
  assert.equal(world.read(victim), 'untouched');
});
