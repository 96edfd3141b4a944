// The views of contrib/duckdb, in real DuckDB, over the CSV report of real traces.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Project } from '../e2e/support/evaluations.mjs';
import { changeByte } from '../e2e/support/traces.mjs';
import { peer } from './peers.mjs';

const readViews = `
import duckdb, json, sys
db = duckdb.connect(config={"autoinstall_known_extensions": False})
db.execute(open(sys.argv[1]).read())
def rows(view):
    result = db.sql("FROM " + view)
    return [dict(zip(result.columns, row)) for row in result.fetchall()]
print(json.dumps({view: rows(view) for view in sys.argv[2:]}, default=str))
`;

const pick = (rows, ...names) => rows.map((row) => names.map((name) => row[name]));

test('each view gives what the traces hold', async (t) => {
  const project = new Project(t, { greet: 'echo hello' });
  project.write('tools/pry', `: <${project.write('../.ssh/id_test', 'a dummy')}`);
  const awkward = { text: 'a,"b";\né \\' };
  const calls = [`greet=${JSON.stringify(awkward)}`, 'greet={}', 'pry={}', '007={}'];
  const allowed = ['--allow-tool=greet', '--allow-tool=pry'];
  for (let i = 0; i < 3; i++) {
    await project.expect(1, ['call', ...allowed, ...calls, '--', './server.sh']);
  }
  changeByte(project.traces()[0]);
  await project.expect(3, ['report', project.traceFolder, '-o', 'calls.csv']);

  const names = ['calls', 'doubtful_traces', 'tools', 'refusals', 'findings', 'daily_use'];
  const { status, stdout, stderr } = await project.program(
    '/usr/bin/python3',
    ['-c', readViews, peer('calls.sql'), ...names],
    { env: { PYTHONPATH: peer('duckdb') } },
  );
  assert.equal(status, 0, stderr);
  const views = JSON.parse(stdout);
  assert.deepEqual(JSON.parse(views.calls[0].arguments), awkward);
  assert.deepEqual(pick(views.doubtful_traces, 'integrity', 'calls'), [['invalid', 0]]);
  assert.deepEqual(pick(views.tools, 'tool', 'calls', 'ok', 'denied', 'failed'), [
    ['greet', 4, 4, 0, 0],
    ['007', 2, 0, 2, 0],
    ['pry', 2, 2, 0, 0],
  ]);
  const times = views.calls.filter(({ tool }) => tool === 'greet').map((call) => call.elapsedMs);
  times.sort((a, b) => a - b);
  assert.deepEqual(pick(views.tools, 'median_ms', 'p95_ms').slice(0, 2), [
    [times[1], times[3]],
    [null, null],
  ]);
  assert.deepEqual(pick(views.refusals, 'tool').flat(), ['pry', '007', 'pry', '007']);
  assert.deepEqual(pick(views.findings, 'severity', 'rule', 'tool', 'traces'), [
    ['high', 'read-outside', 'pry', 2],
    ['low', 'denied-call', '007', 2],
  ]);
  assert.equal(views.daily_use[0].day, views.calls[0].time.slice(0, 10));
  assert.equal(
    views.daily_use.reduce((sum, day) => sum + day.calls, 0),
    8,
  );
});
