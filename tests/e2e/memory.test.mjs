// Readers stream: each trace here is larger than the address space that its reader gets.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { World, bellglass, fixture } from './support/world.mjs';

const MIB = 1 << 20;
const oracles = [{ id: 'o', tool: '*', not: { at: '/response-body/value', equals: 'y' } }];

async function bulk(world, args, input) {
  const script = [fixture('bulk_trace.py'), 'bulk', ...args];
  const { status, stderr } = await world.program('/usr/bin/python3', script, { input });
  assert.equal(status, 0, stderr);
}

// Gives what `filter` makes of the command's output.
async function within(world, bytes, command, filter = 'tail -c 300') {
  const script = `set -o pipefail; prlimit --as=${bytes} "$0" ${command} | ${filter}`;
  return world.program('bash', ['-c', script, bellglass]);
}

const sanitized = fs.readFileSync(bellglass).includes('__asan_init');
const skip = sanitized && 'AddressSanitizer cannot run under an address-space limit';

const shapes = { calls: 64, concurrent: 512, unanswered: 4, flood: 0 };

for (const [shape, recordKiB] of Object.entries(shapes)) {
  test(`80 MiB of the shape "${shape}" are read in 64 MiB`, { skip }, async (t) => {
    const world = new World(t);
    world.write('evaluation.json', { oracles });
    await bulk(world, [shape, '80', `${recordKiB}`]);
    for (const command of ['verify', 'show', 'show --json', 'score --evaluation .']) {
      const { status, stdout, stderr } = await within(world, 64 * MIB, `${command} ./bulk`);
      assert.equal(status, 0, `${command}: ${stderr}`);
      assert.notEqual(stdout, '');
    }
    if (shape !== 'flood') return;
    const count = 'tr "{" "\\n" | grep -c kind';
    const listed = await within(world, 64 * MIB, 'show --json ./bulk', count);
    const { records } = JSON.parse((await world.bellglass(['verify', '--json', './bulk'])).stdout);
    assert.equal(Number(listed.stdout), records - 3);
  });
}

test('a bomb and a newer format are refused, unexpanded', { skip }, async (t) => {
  const world = new World(t);
  world.write('evaluation.json', { oracles });
  const header = (members) => `{"seq":0,"ns":0,"type":"header",${members}}\n\0`;
  const bomb = ' '.repeat(257 * MIB);
  const examples = [
    [header('"format":1') + bomb.slice(0, 80 * MIB), /would expand to more than the format allows/],
    [header('"format":1,"maxFrameBytes":1073741824') + bomb, /the limit is 256 MiB/],
    [`${header('"format":2')}x`, /has format 2, and this bellglass reads up to 1/],
  ];
  for (const [frames, refusal] of examples) {
    await bulk(world, ['-'], frames);
    for (const command of ['verify', 'show', 'score --evaluation .', 'redact -o copy']) {
      const { status, stdout, stderr } = await within(world, 64 * MIB, `${command} ./bulk`, 'cat');
      assert.equal(status, 3, command);
      assert.match(stdout + stderr, refusal);
    }
  }
});
