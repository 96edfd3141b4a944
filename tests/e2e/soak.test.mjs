// Many mixed calls through `run`. The client, the server and the trace must tell the same story.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import readline from 'node:readline';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { descendants } from './support/containment.mjs';
import { anyTool, openRaw } from './support/raw.mjs';
import { expectExit } from './support/traces.mjs';
import { World, bellglass, eventually, fixture, jsonLines } from './support/world.mjs';

const isLong = Boolean(process.env.SOAK);
const CALLS = isLong ? 1000000 : 20000;
const SEED = 1;

// The memory that large messages took is given back within 3 s, which the short soak cannot spare.
const PADDING_MAX = isLong ? 6 << 20 : 64 << 10;
const REST_MS = isLong ? 3500 : 0;

// The heap's own ebb and flow. In the long soak it could hide 7 bytes for each call.
const SLACK_KIB = 2048;

const bounds = { slow: 5, hurried: 1 };
const names = 'echo fail slow hurried held ask twice resolve open notify babble complain';
const policy = {
  tools: names.split(' ').map((name) => ({ name, maxElapsedMs: bounds[name] ?? 600000 })),
  write: ['out'],
};

const first = (pattern, command) => `0,/${pattern}/{/${pattern}/${command}}`;

// Each edit spoils one record, and must show in just these tallies. Those of a group share a pass.
const FORGERIES = [
  [
    [first('"serial":0,"amount"', 'd'), 'from client', 'to server'],
    [first('"type":"noise".*of call', 's/of call/of Call/'), 'from server'],
    [first('soak.test"', 'p'), 'names'],
  ],
  [
    [first('"level":"info"', 'p'), 'to client', 'from server'],
    [first('"type":"stderr"', 'd'), 'stderr'],
    [first('"target":"\\/nowhere', 'p'), 'opens'],
  ],
];

const statusOf = (pid, name) =>
  +fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(`\n${name}:\\s*(\\d+)`)[1];

// Only root may list init's descriptors. Since Linux 6.2, the folder's size is their count.
const descriptorsOf = (pid) => fs.statSync(`/proc/${pid}/fd`).size;

const measure = (client) =>
  descendants(client.pid)
    .filter(({ name }) => name.startsWith('bellglass'))
    .map(({ pid, name }) => ({ name, kib: statusOf(pid, 'RssAnon'), fds: descriptorsOf(pid) }));

async function converse(world) {
  const server = [fixture('soak-server'), world.write('out/tallies', '')];
  const run = [bellglass, 'run', '--policy', world.write('policy.json', policy), '--', ...server];
  const client = world.spawn(fixture('soak-client'), [CALLS, SEED, PADDING_MAX, ...run]);
  const rounds = [];
  for await (const line of readline.createInterface(client.stdout)) {
    if (!JSON.parse(line).calls) continue;
    await sleep(REST_MS);
    rounds.push(measure(client));
    client.stdin.write('\n');
  }
  const { status, stdout, stderr } = await client.finished;
  assert.equal(status, 0, stderr.slice(-2000));
  return { rounds, said: [...jsonLines(stdout), ...jsonLines(world.read('out/tallies'))] };
}

// By the fifth round, the long soak has filled the table of abandoned ids.
function assertFlat(t, rounds, what, slack) {
  assert.equal(rounds[0].length, 4, 'the proxy, the supervisor, the gateway and init');
  rounds[0].forEach(({ name }, place) => {
    const series = rounds.map((round) => round[place][what]);
    t.diagnostic(`${name}: ${series.join(' ')}`);
    const [earlier, later] = [series.slice(4, 7), series.slice(7)].map((it) => Math.min(...it));
    assert.ok(earlier > 0 && later <= earlier + slack, `${name} grows: ${series.join(' ')}`);
  });
}

const byName = (lines) =>
  Object.fromEntries(lines.filter((line) => line.tally).map((line) => [line.tally, line]));

// `edit` is a script for sed, through which the records pass first.
async function audit(world, edit) {
  const script = `set -o pipefail; zstd -dc "$0" | ${edit ? 'LC_ALL=C sed "$2" |' : ''} "$1"`;
  const args = ['-c', script, world.traces()[0], fixture('soak-auditor'), edit ?? ''];
  const { status, stdout, stderr } = await world.program('bash', args);
  assert.equal(status, 0, stderr);
  return byName(jsonLines(stdout));
}

test(`${CALLS} mixed calls`, async (t) => {
  const world = new World(t);
  const { rounds, said } = await converse(world);
  assert.equal(said.findLast((line) => line.calls).calls, CALLS);
  const tallies = byName(said);

  await t.test('are all in the trace, with their effects and all the noise', async (t) => {
    for (const { tally, lines, bytes } of Object.values(tallies)) {
      t.diagnostic(`${tally}: ${lines} lines, ${bytes} bytes`);
      assert.ok(lines > 0);
    }
    assert.deepEqual(await audit(world), tallies);
    await expectExit(world, 0, ['verify', 'latest']);
  });

  const again = isLong && 'the short soak shows this';
  await t.test('would not be, with one record wrong', { skip: again }, async () => {
    for (const group of FORGERIES) {
      const found = await audit(world, group.map(([edit]) => edit).join('\n'));
      const differing = Object.keys(tallies).filter((it) => found[it].hash !== tallies[it].hash);
      assert.deepEqual(differing.sort(), group.flatMap(([, ...wrong]) => wrong).sort());
    }
    await assert.rejects(audit(world, first('"target":"\\/nowhere', 'd')), /before its effects/);
  });

  await t.test('leave memory flat', (t) => assertFlat(t, rounds, 'kib', SLACK_KIB));
  const skip = descriptorsOf('self') === 0 && 'counting descriptors needs Linux 6.2';
  await t.test('leave descriptors flat', { skip }, (t) => assertFlat(t, rounds, 'fds', 0));
});

// The second open falls in the nap that the first begins, and no message follows it.
test('the last syscall of a burst is recorded unprompted', async (t) => {
  const world = new World(t);
  const server = 'while read -r line; do true </nowhere/first; true </nowhere/last; done 2>&-';
  const run = openRaw(world, [...anyTool, '--', 'sh', '-c', server]);
  const journal = await eventually(() => world.traces().map((trace) => `${trace}.journal`)[0]);
  const lasts = () => fs.readFileSync(journal, 'latin1').split('"/nowhere/last"').length - 1;
  for (let burst = 1; burst <= 10; burst++) {
    run.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
    await eventually(() => lasts() === burst);
  }
  await run.finish();
  assert.equal(world.records().filter(({ target }) => target === '/nowhere/last').length, 10);
});
