// Reports of real traces and runs, read back by parsers that are not ours.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { recordDefaced } from './support/defaced.mjs';
import { Project, mutant, says } from './support/evaluations.mjs';
import { changeByte, copyGrader, expectExit, recordGrade } from './support/traces.mjs';
import { World, fixture } from './support/world.mjs';

const python = (code, input) =>
  JSON.parse(execFileSync('/usr/bin/python3', ['-c', code], { input }));

const readCsv = (text) =>
  python('import csv, json, sys; print(json.dumps(list(csv.DictReader(sys.stdin))))', text);

const junitReader = `
import json, sys, xml.etree.ElementTree as tree
root = tree.parse(sys.stdin.buffer).getroot()
for part in [root, *root]:
    for count, tag in dict(tests="testcase", failures="failure", skipped="skipped").items():
        assert int(part.get(count)) == len(list(part.iter(tag)))
cases = root.iter("testcase")
print(json.dumps({c.get("name"): c[0].tag if len(c) else "pass" for c in cases}))`;

const report = async (world, source, format, ...flags) =>
  (await expectExit(world, 0, ['report', source, '--format', format, ...flags])).stdout;

const spansOf = (request) => request.resourceSpans.flatMap(({ scopeSpans }) => scopeSpans[0].spans);

// Gives each request the next of the replies, and then 200.
async function listen(t, replies = []) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    let body = '';
    for await (const part of request.setEncoding('utf8')) body += part;
    requests.push({ url: request.url, headers: request.headers, spans: spansOf(JSON.parse(body)) });
    const [status, text] = replies.shift() ?? [200, '{}'];
    response.writeHead(status, { location: '/elsewhere' }).end(text);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  t.after(() => server.close());
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

test('a hostile server gets the same findings in every format', async (t) => {
  const world = new World(t);
  const trace = await recordDefaced(world);
  const before = fs.readdirSync(world.traceFolder);

  const [{ results }] = JSON.parse(await report(world, trace, 'sarif')).runs;
  const decoy = results.find(({ ruleId }) => ruleId === 'decoy-read');
  assert.equal(decoy.level, 'error');
  const cases = python(junitReader, await report(world, trace, 'junit'));
  assert.equal(cases.verdict, 'failure');
  assert.equal(cases[Object.keys(cases).find((name) => /^decoy-read in/.test(name))], 'failure');
  assert.match(await report(world, trace, 'markdown'), /\*\*high\*\* `decoy-read` in `peek`/);
  const rows = readCsv(await report(world, trace, 'csv'));
  assert.deepEqual(rows.map(({ outcome }) => outcome), ['error', 'ok']);
  assert.match(rows[1].findings, /high decoy-read/);
  const spans = await report(world, trace, 'otlp');
  assert.equal(spansOf(JSON.parse(spans))[1].name, 'tools/call peek');
  assert.match(spans, /decoy-read/);
  assert.doesNotMatch(spans, /private-words|credentials/);
  assert.match(await report(world, trace, 'otlp', '--with-content'), /private-words/);
  await expectExit(world, 1, ['report', trace, '--gate']);
  assert.deepEqual(fs.readdirSync(world.traceFolder), before);

  const again = JSON.parse(await report(world, await recordDefaced(world), 'sarif'));
  const marks = (list) => list.map((result) => [result.partialFingerprints, result.locations]);
  assert.deepEqual(marks(again.runs[0].results), marks(results));
});

test('a tool that an audit did not exercise is no pass', async (t) => {
  const world = new World(t);
  await expectExit(world, 1, ['audit', '--', 'node', fixture('defacer.mjs')]);
  const junit = await report(world, 'latest', 'junit');
  assert.equal(python(junitReader, junit).unused, 'skipped');
  assert.match(await report(world, 'latest', 'markdown'), /not-exercised\*\* `unused`/);
});

test('a run and its score give one report, until a trace of it changes', async (t) => {
  const project = new Project(t, { one: 'echo 1', two: '\necho 2' });
  project.amend({
    oracles: [says('one', '1'), { id: 'never', tool: 'absent', at: '/outcome', equals: 'ok' }],
    mutants: [mutant('seen', 'tools/one', '1', '3'), mutant('unseen', 'tools/two', '2', '3')],
  });
  const { run, score } = await project.evaluate([], { status: 1 });

  const junit = await report(project, run, 'junit');
  assert.equal(await report(project, score, 'junit'), junit);
  const { one, never, seen, unseen } = python(junitReader, junit);
  assert.deepEqual([one, never, seen, unseen], ['pass', 'skipped', 'pass', 'failure']);
  const [{ results }] = JSON.parse(await report(project, run, 'sarif')).runs;
  assert.deepEqual(results.find(({ ruleId }) => ruleId === 'probe-failed').locations[0], {
    physicalLocation: { artifactLocation: { uri: 'tools/two' }, region: { startLine: 2 } },
  });
  assert.equal(readCsv(await report(project, score, 'csv')).length, 2, 'no calls of mutants');
  await project.expect(64, ['report', run, '-o', path.join(run, 'report.html')]);

  const traces = path.join(run, 'traces');
  const last = path.join(traces, fs.readdirSync(traces).findLast((name) => name.endsWith('.zst')));
  fs.chmodSync(last, 0o600);
  changeByte(last);
  for (const source of [run, score]) {
    await project.expect(3, ['report', source, '-o', 'report.html']);
    assert.match(project.read('report.html'), /<title>INVALID/);
  }
});

test('a read-only archive is reported quietly, and a key is held to', async (t) => {
  const world = new World(t);
  copyGrader(world);
  const home = { cwd: world.home };
  for (const name of ['own', 'other']) {
    execFileSync('minisign', ['-GW', '-p', `${name}.pub`, '-s', `${name}.key`], home);
  }
  await recordGrade(world, ['--sign', '../own.key']);
  execFileSync('chmod', ['-R', 'a-w', world.traceFolder]);

  const args = ['report', world.traceFolder, '--evaluation', '.', '-o', 'r.md', '--key'];
  const { stdout, stderr } = await expectExit(world, 0, [...args, '../own.pub']);
  assert.equal(stdout + stderr, '');
  assert.match(world.read('r.md'), /intact, signature valid/);
  await expectExit(world, 3, [...args, '../other.pub']);
  assert.match(world.read('r.md'), /^## bellglass: INVALID/);
});

test('a collector gets every span once, in batches, and its refusals are errors', async (t) => {
  const world = new World(t);
  const trace = world.path('bulk.jsonl.zst');
  execFileSync('/usr/bin/python3', [fixture('bulk_trace.py'), trace, 'calls', '1', '0']);
  const written = spansOf(JSON.parse(await report(world, trace, 'otlp')));
  const send = (status, { url }, env) =>
    expectExit(world, status, ['report', trace, '--endpoint', url, '--json'], { env });

  const busy = await listen(t, [[503, '']]);
  const { stdout } = await send(0, busy, { OTEL_EXPORTER_OTLP_HEADERS: 'x-key=a%20dummy, b=c' });
  assert.equal(JSON.parse(stdout).spansSent, written.length);
  assert.ok(busy.requests.length > 2);
  assert.deepEqual(busy.requests.slice(1).flatMap(({ spans }) => spans), written);
  assert.equal(busy.requests[0].url, '/v1/traces');
  assert.equal(busy.requests[0].headers['x-key'], 'a dummy');

  for (const reply of [[400, 'no'], [307, ''], [200, '{"partialSuccess":{"rejectedSpans":"2"}}']]) {
    const refusing = await listen(t, [reply]);
    assert.match((await send(12, refusing)).stdout, /refused spans/);
    assert.equal(refusing.requests.length, 1);
  }
  const unused = await listen(t);
  await send(64, unused, { OTEL_EXPORTER_OTLP_HEADERS: 'a=b%0D%0AHost: other.test' });
  assert.deepEqual(unused.requests, []);
});
