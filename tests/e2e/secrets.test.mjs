// Secret values reach the server and the client, and never the disk.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { anyTool, openRaw, puppet } from './support/raw.mjs';
import { expectExit } from './support/traces.mjs';
import { World, eventually } from './support/world.mjs';

const secret = 'dummy/"Zq7+é"\\ k9XwVt4mR';
const env = { GIVEN: secret };
const base64 = (text) => Buffer.from(text).toString('base64');
const forms = [
  secret,
  JSON.stringify(secret),
  encodeURIComponent(secret),
  new URLSearchParams({ secret }).toString(),
  ...['', 'a', 'ab'].map((before) => base64(`${before}${secret}.`)),
];

// Every string in the records, with those in base64 decoded.
function stringsOf(value, key = '') {
  if (typeof value === 'string') return key.endsWith('Base64') ? atob(value) : value;
  const members = Object.entries(value instanceof Object ? value : {});
  return members
    .map(([name, item]) => name + stringsOf(item, Array.isArray(value) ? key : name))
    .join('');
}

const leaksIn = (text) =>
  ['k9XwVt4mR', ...forms.slice(4).map((form) => form.slice(8, 24))].filter((part) =>
    text.includes(part),
  );

async function spill(world, flags) {
  const run = openRaw(world, [...anyTool, ...flags, ...puppet, secret], { env });
  assert.equal(await run.text('variable', { name: 'GIVEN' }), secret);
  for (const value of forms) {
    assert.equal(await run.text('echo', { value, [value]: 1 }), value);
    await run.call('echo', { value: `\ud800${value}` });
    await run.call('print', { value });
    await run.call('read', { path: `/tmp/${value}` });
    await run.call('log', { value: value.slice(0, -6) });
    await run.call('log', { value: `${value.slice(-6)}\n` });
  }
  const journal = fs.readFileSync(`${world.traces().at(-1)}.journal`, 'latin1');
  assert.ok((await run.finish()).stderr.includes(secret));
  return { journal, trace: stringsOf(world.records()) };
}

test('a secret is in neither trace nor journal, in any form or place', async (t) => {
  const world = new World(t);
  const bare = await spill(world, ['--env', 'GIVEN']);
  assert.deepEqual([leaksIn(bare.journal).length, leaksIn(bare.trace).length], [4, 4]);

  const { journal, trace } = await spill(world, ['--secret', 'GIVEN']);
  assert.deepEqual([leaksIn(journal), leaksIn(trace)], [[], []]);
  await expectExit(world, 0, ['verify', 'latest']);
  const reply = world.records().find((record) => record.msg?.result);
  assert.equal(reply.msg.result.content[0].text, '[masked:GIVEN]');
  assert.deepEqual(reply.masked, [{ name: 'GIVEN', field: 'msg', at: '/result/content/0/text' }]);
});

test('names that look secret and passwords in URLs are masked unasked', async (t) => {
  const world = new World(t);
  const variables = {
    API_TOKEN: 'dummy-token-1',
    DATABASE: 'postgres://me:dummy%40pass@db.test/x',
    CREDENTIALS: '{"private_key": "dummy-inner-key"}',
    REGION: 'plain-region',
    PIN_TOKEN: '1234',
    HEADERS: '{"Authorization": "Bearer dummy-bearer-1"}',
  };
  const flags = Object.keys(variables).flatMap((name) => ['--env', name]);
  const script = 'env >&2; echo dummy@pass dummy-inner-key >&2';
  const words = ['https://me:dummy-word@host.test/', '--api-key=dummy-01', '--token', 'dummy-02'];
  const args = ['exec', ...flags, '--', 'sh', '-c', script, ...words];
  const { stderr } = await expectExit(world, 0, args, { env: variables });
  assert.match(stderr, /PIN_TOKEN has a secret of under 8 bytes/);

  const text = stringsOf(world.records());
  assert.doesNotMatch(text.replaceAll('echo dummy', ''), /dummy/);
  for (const kept of ['postgres://me:[masked:DATABASE]@db.test/x', 'plain-region', '=1234']) {
    assert.ok(text.includes(kept), kept);
  }
});

test('a secret is masked without its scheme, and without the space around it', async (t) => {
  const world = new World(t);
  const env = { A: 'Bearer dummy-after-scheme', B: '  dummy-in-space ' };
  const script = 'echo "${A#* }," $B, >&2';
  const args = ['exec', '--secret', 'A', '--secret', 'B', '--', 'sh', '-c', script];
  const { stderr } = await expectExit(world, 0, args, { env });
  assert.match(stderr, /dummy-after-scheme, dummy-in-space/);
  assert.doesNotMatch(stringsOf(world.records()), /dummy/);
});

test('a secret is masked in a tidied path, in a host name and in parts', async (t) => {
  const world = new World(t);
  const variables = { A: 'Dummy//In/Path/', B: 'DummyInName', C: '["dummy-in-list"]' };
  variables.D = 'dummy-one\ndummy-two';
  const flags = Object.keys(variables).flatMap((name) => ['--secret', name]);
  const script = `cat /tmp/$A; getent hosts $B.test; echo $D >&2; echo $C | cut -d '"' -f 2 >&2`;
  await expectExit(world, 0, ['exec', ...flags, '--', 'sh', '-c', script], { env: variables });
  const text = stringsOf(world.records());
  assert.doesNotMatch(text, /dummy/i);
  assert.match(text, /target\/tmp\/\[masked:A\].*target\[masked:B\]\.test/s);
});

test('stderr that only starts like a secret is held back, and not lost', async (t) => {
  const world = new World(t);
  const run = openRaw(world, [...anyTool, '--secret', 'GIVEN'], { env });
  await run.call('log', { value: 'the last word is dummy' });
  await eventually(() => run.output.stderr.includes('the last word is dummy'));
  await run.finish();
  const logged = world.records().filter((record) => record.type === 'stderr');
  assert.equal(logged.map((record) => record.text).join(''), 'the last word is dummy');
});
