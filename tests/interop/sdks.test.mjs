// The Python SDK as the client, and a server on the Go SDK.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { connect } from '../e2e/support/sdk.mjs';
import { expectExit } from '../e2e/support/traces.mjs';
import { World, bellglass, official, stage } from '../e2e/support/world.mjs';
import { peer, pythonServer } from './peers.mjs';

const goServer = peer('go-server');
const skip = !fs.existsSync(goServer) && 'building it needs the Go that go-server/go.mod names';

const servers = [
  ['TypeScript', ['node', official('filesystem'), '.'], 'read_text_file', { path: 'a.txt' }, /two/],
  ['Python', [pythonServer('time')], 'get_current_time', { timezone: 'Asia/Tokyo' }, /\+09:00/],
  ['Go', [goServer], 'count_words', { path: 'a.txt' }, /"words":3/, { skip }],
];

for (const [language, command, tool, values, answer, options = {}] of servers) {
  test(`the Python client works with a ${language} server`, options, async (t) => {
    const world = new World(t);
    world.write('a.txt', 'one two three');
    const client = [path.join(stage, 'interop/client.py'), tool, JSON.stringify(values)];
    const run = [bellglass, 'run', '--allow-tool', tool, '--', ...command];
    const result = await world.program(peer('venv/bin/python'), [...client, ...run]);
    assert.equal(result.status, 0, result.stderr);
    const report = JSON.parse(result.stdout);
    assert.deepEqual([report.tools, report.refusal], [[tool], 'tool-not-authorized']);
    assert.match(report.text, answer);
    await expectExit(world, 0, ['verify', world.traceFolder]);
  });
}

test('a Go server is granted alone, and reads only the workspace', { skip }, async (t) => {
  const world = new World(t);
  const [inside, outside] = ['a.txt', '../b.txt'].map((name) => world.write(name, 'one two'));
  const client = await connect(world, ['--allow-tool', 'count_words', '--', goServer]);
  const count = (file) => client.call('count_words', { path: file });
  assert.equal((await count(outside)).isError, true);
  assert.deepEqual((await count(inside)).structuredContent, { words: 2 });
  await client.finish();
  assert.deepEqual(world.records()[0].grants.map((grant) => grant.path), [goServer]);
});
