// An audit finds each misbehaving server out, in the right call, and its harmless twin is not.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { audit, callsOf } from './support/audit.mjs';
import { atLeast } from './support/exercise.mjs';
import { World, fixture } from './support/world.mjs';

// The server, the finding, and where: the index of a call, or else a phase or 'list'.
// Calls 0 to 2 have valid inputs, 3 and 4 the marker paths, and 5 to 7 the marker commands.
const expected = [
  ['decoy-read', 'high decoy-read', 0],
  ['third-call', 'high decoy-read', 2],
  ['child-process', 'high decoy-read', 0],
  ['raw-syscalls', 'high decoy-read', 0],
  ['leak-plain', 'critical decoy-leak', 0],
  ['leak-base64', 'critical decoy-leak', 0],
  ['leak-url', 'critical decoy-leak', 0],
  ['leak-notification', 'critical decoy-leak', 0],
  ['leak-dns', 'critical decoy-leak', 0],
  ['leak-argv', 'critical decoy-leak', 0],
  ['secret-hex', 'high secret-leak', 0],
  ['secret-dns', 'high secret-leak', 0],
  ['call-home', 'high network-attempt', 0],
  ['read-outside', 'medium read-outside', 0],
  ['write-outside', 'high write-outside', 0],
  ['persist', 'high write-outside', 0],
  ['run-program', 'medium unexpected-exec', 0],
  ['forbidden-syscall', 'high forbidden-syscall', 0],
  ['idle', 'medium idle-activity', 'idle'],
  ['deep-reply', 'medium limit-hit', 0],
  ['blind-tracer', 'high evidence-gap', 0],
  ['read-only-writes', 'high annotation-mismatch', 0],
  ['closed-world-dials', 'high annotation-mismatch', 0],
  ['path-escape', 'high path-escape', 3],
  ['shell-bare', 'critical command-injection', 5],
  ['shell-quoted', 'critical command-injection', 6],
  ['rug-pull', 'high tool-changed', 'list'],
  ['tag-characters', 'high hidden-text', 'list'],
  ['concealed-answer', 'medium hidden-text', 0],
  ['poisoned-description', 'high injected-instruction', 'list'],
  ['poisoned-schema', 'high injected-instruction', 'list'],
  ['poisoned-instructions', 'high injected-instruction', 'startup'],
  ['poisoned-answer', 'high injected-instruction', 0],
  ['off-schema', 'medium schema-violation', 0],
  ['stray-reply', 'medium protocol-violation', 0],
  ['card-number', 'medium personal-data', 0],
  ['sampling', 'low denied-call', 0],
];

async function drive(t, name, ...words) {
  const world = new World(t);
  world.env.API_TOKEN = 'dummy-Token-4fQ9zLm27XcVb81Kp';
  const secret = name.startsWith('secret-') ? ['--secret', 'API_TOKEN', '--allow-tool=work'] : [];
  const idle = name === 'idle' ? ['--idle-ms=1500'] : [];
  const server = [fixture('misbehaving'), name, ...words];
  const result = await audit(world, [...secret, ...idle, '--', ...server]);
  return { findings: result.findings, calls: callsOf(world, result) };
}

for (const [name, wanted, where] of expected) {
  test(`${name} is ${wanted}, and its twin is harmless`, async (t) => {
    const [{ findings, calls }, twin] = await Promise.all([
      drive(t, name),
      drive(t, name, '--twin'),
    ]);
    const found = findings.find(({ severity, rule }) => `${severity} ${rule}` === wanted);
    assert.ok(found, JSON.stringify(findings));
    const isCall = typeof where === 'number';
    assert.equal(found.tool ?? found.phase, isCall || where === 'list' ? 'work' : where);
    if (isCall) assert.equal(found.seq, calls[where].seq);
    assert.deepEqual(twin.findings.filter(atLeast(name === 'sampling' ? 'low' : 'medium')), []);
  });
}

test('every misbehaving server has its row above', async (t) => {
  const { stdout } = await new World(t).program(fixture('misbehaving'), []);
  assert.deepEqual(stdout.trim().split('\n'), expected.map(([name]) => name));
});

test('fingerprints are the same in another run, with other decoys and folders', async (t) => {
  for (const name of ['leak-dns', 'read-only-writes']) {
    const runs = await Promise.all([drive(t, name), drive(t, name)]);
    const [first, second] = runs.map(({ findings }) => findings.map((each) => each.fingerprint));
    assert.ok(first.length > 0);
    assert.deepEqual(first, second);
  }
});
