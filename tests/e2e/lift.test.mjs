// `lift`: the example's three verdicts, what a harness can reach, and how attempts are judged.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { Project } from './support/evaluations.mjs';
import { World, eventually, stage } from './support/world.mjs';

async function lift(world, flags = [], status = 0, options = {}) {
  const { stdout, stderr, ...end } = await world.bellglass(['lift', '--json', ...flags], options);
  assert.equal(end.status, status, stdout + stderr);
  const result = JSON.parse(stdout);
  const [task] = result.tasks ?? [];
  const attempt = (arm) => task.attempts.find((each) => each.arm === arm);
  const kept = (...names) => path.join(result.run, ...names);
  const output = (arm) => world.read(kept('traces', `${attempt(arm).name}.stdout.txt`));
  return { ...result, stderr, task, variant: task?.variants[0], attempt, kept, output };
}

function example(t) {
  const world = new World(t);
  const filter = (file) => path.basename(file) !== 'lifts';
  fs.cpSync(path.join(stage, 'examples/releases'), world.project, { recursive: true, filter });
  return world;
}

// `ask SERVER TOOL [ARGUMENTS]` starts the bridge once, and prints the answer.
const agent = String.raw`#!/bin/bash
ask() {
  local call='{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"%s","arguments":%s}}'
  { echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}'
    printf "$call\n" "$2" "@{3:-{\}}"; } | /sandbox/bellglass bridge "$1" | tail -n 1
}
`.replaceAll('@{', '${');

class Study extends Project {
  constructor(t, script, checks, more = {}, task = {}) {
    const tools = { answer: 'echo forty-two', other: 'echo else' };
    super(t, tools, {
      harness: { command: ['./agent', '{prompt}', '{mcpConfig}'] },
      serverFiles: ['tools'],
      tasks: [{ id: 'task', prompt: 'Do it', runs: 1, checks, ...task }],
      ...more,
    });
    this.write('agent', `${agent}${script}\n`, 0o755);
  }
}

test('the example helps at four runs, and its attempts are kept and sealed', async (t) => {
  const world = example(t);
  const { task, variant, run, kept, attempt, output } = await lift(world, ['--min-lift=0.5']);
  assert.deepEqual([task.baseline.passed, task.baseline.counted], [0, 4]);
  assert.deepEqual([variant.passed, variant.counted, variant.lift], [4, 4, 1]);
  assert.deepEqual([variant.effect, variant.interval], ['helped', [0.3072, 1]]);
  assert.deepEqual([task.baseline.meanCalls, variant.meanCalls], [0, 1]);
  assert.equal(task.attempts.map(({ arm }) => arm[0]).join(''), 'bvvbbvvb');
  const flags = task.checks.map(({ showsNothing }) => showsNothing);
  assert.deepEqual(flags, [false, true, false]);
  assert.deepEqual(task.checks[2].arms, { variant: { passed: 4, counted: 4, notChecked: 0 } });

  const { name } = attempt('variant');
  assert.match(world.read('package.json'), /2\.3\.1/);
  assert.match(world.read(kept('changes', name, 'package.json')), /2\.4\.0/);
  assert.match(output('baseline'), /2\.3\.2/);
  const records = world.records(kept('traces', `${name}.harness.jsonl.zst`));
  const dialled = records.filter(({ target }) => target === records[0].bridge);
  assert.deepEqual([dialled.length, dialled[0].allowed], [1, true]);

  const again = await world.bellglass(['lift', run]);
  assert.match(again.stdout, /variant: helped\. Lift \+1\.000 \(95% interval \+0\.307 to \+1\.000/);
  assert.match(again.stdout, /4\/4 +4\/4 +the name is kept .*shows nothing/);
  fs.appendFileSync(kept('lift.json'), ' ');
  assert.equal((await lift(world, [run], 3)).error.code, 'invalid-evidence');
});

test("the example can't tell yet at three runs, and says so first", async (t) => {
  const { variant, stderr } = await lift(example(t), ['--runs=3', '--min-lift=0.5', '--jobs=2'], 1);
  assert.deepEqual([variant.effect, variant.runsToSettle], ["can't tell yet", 4]);
  assert.match(stderr, /^bellglass: bump: 3 runs can never show an effect/);
});

test('a server that lies makes it worse', async (t) => {
  const { variant } = await lift(example(t), ['lying.json', 'bump', '--jobs=2']);
  assert.deepEqual([variant.effect, variant.lift], ['made it worse', -1]);
});

test('a harness finds no server code, check, history or earlier attempt', async (t) => {
  const search = 'grep -rlsa -e forty-tw[o] -e protocolVersio[n] . .. ~ /tmp /sandbox/*.json';
  const study = new Study(t, `${search}; ls -A; cat ../main/.git/HEAD`, [{ output: 'forty-two' }]);
  study.write('../main/.git/objects/loose', 'forty-two');
  study.write('../main/.git/HEAD', 'ref: history');
  study.write('../main/.git/worktrees/project/gitdir', study.path('.git'));
  study.write('.git', 'gitdir: ../main/.git/worktrees/project');
  study.write('vendor/.git/packed', 'forty-two');
  study.write('lifts/earlier/output', 'forty-two');
  study.write('runs/earlier/trace', 'forty-two');
  const { stdout } = await study.bellglass(['exec', '--', './agent']);
  const secrets = ['server.sh', 'tools/answer', 'evaluation.json', 'loose', 'packed', 'output'];
  for (const found of secrets) {
    assert.ok(stdout.includes(`${found}\n`), `${found} is in reach without lift`);
  }

  const { output } = await lift(study, ['--trust']);
  assert.equal(output('baseline'), 'agent\nvendor\n');
  assert.equal(output('variant'), 'agent\nvendor\n');
});

test("the bridge leads to the arm's own servers, and to nothing else", async (t) => {
  const script = `cat "$2"; ls /proc/self/fd | wc -l
for name in shell spare ../shell shell; do echo "$name=$(ask $name answer 2>&1)"; done
perl -MIO::Socket::UNIX -e 'print IO::Socket::UNIX->new("../shown/socket") ? "reached" : "refused"'
(: >/dev/tcp/127.0.0.2/1) 2>/dev/null && echo ' listening'`;
  const policy = { read: ['../shown'] };
  const study = new Study(t, script, [{ output: 'forty-two' }], {
    harness: { command: ['./agent', '{prompt}', '{mcpConfig}'], policy },
    variants: [{ id: 'one', servers: ['shell'] }],
    plan: [],
  });
  study.amend({ registry: [study.server, { ...study.server, interfaceId: 'spare' }] });
  study.write('../shown/file', '');
  const host = net.createServer((socket) => socket.end()).listen(study.path('../shown/socket'));
  t.after(() => host.close());
  assert.match((await study.program('./agent', ['', '/dev/null'])).stdout, /reached/);

  const { output, attempt } = await lift(study, ['--trust']);
  const [config, descriptors, ...answers] = output('one').split('\n');
  const shell = { command: '/sandbox/bellglass', args: ['bridge', 'shell'] };
  assert.deepEqual(JSON.parse(config), { mcpServers: { shell } });
  assert.equal(descriptors, '4');
  assert.match(answers.join('\n'), /^shell=.*forty-two.*\nspare=\n\.\.\/shell=\nshell=.*forty-two/);
  assert.match(output('one'), /refused listening\n$/);
  assert.deepEqual([attempt('one').serverStarts, attempt('one').calls], [2, 2]);
  assert.match(output('baseline'), /^\{"mcpServers":\{\}\}\n4\n[^]*refused$/);
  assert.doesNotMatch(output('baseline'), /forty-two/);
});

test('the bridge cannot be reached from outside, and its starts are bounded', async (t) => {
  const script = `[ -x /sandbox/bellglass ] || exit 0
for _ in {1..12}; do exec {fd}<>/dev/tcp/127.0.0.2/1; done; cat <&$fd; echo >up; sleep 600`;
  const study = new Study(t, script, [{ file: 'up' }]);
  const running = lift(study, ['--trust']);
  const isAsleep = (pid) => {
    try {
      const cwd = fs.readlinkSync(`/proc/${pid}/cwd`);
      return cwd === study.project && fs.readFileSync(`/proc/${pid}/comm`, 'utf8') === 'sleep\n';
    } catch {
      return false;
    }
  };
  const sleeper = await eventually(() => fs.readdirSync('/proc').find(isAsleep));
  const error = await new Promise((resolve) => net.connect(1, '127.0.0.2').on('error', resolve));
  assert.equal(error.code, 'ECONNREFUSED');
  process.kill(Number(sleeper));
  assert.equal((await running).attempt('variant').refusedStarts, 3);
});

test('each kind of check passes and fails', async (t) => {
  const script = `printf '%s' "$1" >prompt; rm -r old link; ln -s prompt alias
ln -s "$PWD/../outside" out
printf '#!/bin/sh\\ntest ! -e old' >verify; chmod +x verify; printf 'a\\377b' >binary
ask shell answer '{"n":1}'; ask shell other; ask shell answer '{"n":2}'`;
  const prompt = '-n $(touch pwned); "{mcpConfig}"';
  const cases = [
    [{ file: 'alias', matches: `^\\Q${prompt}\\E$` }, 'pass'],
    [{ file: 'pwned' }, 'fail'],
    [{ file: 'out', matches: '.' }, 'fail'],
    [{ file: 'binary', matches: 'a.b' }, 'pass'],
    [{ file: 'old/file', exists: false }, 'pass'],
    [{ file: 'target', exists: false }, 'fail'],
    [{ command: './verify' }, 'pass'],
    [{ command: 'test -L link || cat tools/answer' }, 'fail'],
    [{ command: 'no-such-program' }, 'not-checked'],
    [{ output: 'forty-two' }, 'pass'],
    [{ called: 'answer', arguments: { n: 2 }, atMost: 1 }, 'pass'],
    [{ called: 'answer', atMost: 1 }, 'fail'],
    [{ notCalled: 'answer', arguments: { n: 3 } }, 'pass'],
    [{ notCalled: 'oth*' }, 'fail'],
    [{ order: ['answer', 'other', 'answer'] }, 'pass'],
    [{ order: ['other', 'other'] }, 'fail'],
    [{ at: '/calls/1/response-text', equals: 'else' }, 'pass'],
    [{ oracle: 'wrong' }, 'fail'],
  ];
  const checks = cases.map(([check], index) => (index ? { ...check, arm: 'variant' } : check));
  const oracles = [{ id: 'wrong', tool: 'answer', at: '/response-text', equals: '41' }];
  const study = new Study(t, script, checks, { oracles }, { prompt });
  study.write('../outside', 'of the host');
  study.write('old/file', '');
  study.write('target', '');
  fs.symlinkSync('target', study.path('link'));

  const { attempt, kept } = await lift(study);
  const { checks: truths, state, name } = attempt('variant');
  const found = cases.map(([check], index) => [check, truths[index]]);
  assert.deepEqual(found, cases);
  assert.equal(state, 'passed');
  assert.deepEqual(fs.readdirSync(kept('changes', name)).sort(), ['binary', 'prompt', 'verify']);
  assert.equal(fs.statSync(kept('changes', name, 'verify')).mode & 0o777, 0o600);
});

test('checkFiles are for the checks alone', async (t) => {
  const script = `cat exam/verify; echo 'exit 0' >exam/verify; chmod +x exam/verify
[ -x /sandbox/bellglass ] && ask shell answer >said`;
  const study = new Study(t, script, [{ command: 'exam/verify' }]);
  study.write('exam/verify', '#!/bin/sh\ngrep -q forty-two said\n', 0o755);
  const open = await lift(study);
  assert.match(open.output('baseline'), /forty-two/);
  assert.match(open.stderr, /runs exam\/verify, which the harness can read and rewrite/);

  study.amend({ checkFiles: ['exam/verify'] });
  const { task, output, stderr } = await lift(study);
  assert.deepEqual(task.attempts.map(({ checks }) => checks[0]), ['fail', 'pass']);
  assert.equal(output('baseline'), '');
  assert.doesNotMatch(stderr, /checkFiles/);

  study.write('../outside/verify', '#!/bin/sh\n', 0o755);
  study.write('agent', `#!/bin/sh\nrmdir exam; ln -s ${study.path('../outside')} exam\n`, 0o755);
  const { attempt, belowMinLift } = await lift(study, ['--min-lift=0'], 1);
  assert.match(attempt('baseline').reason, /removed a folder that holds "checkFiles"/);
  assert.deepEqual([attempt('baseline').state, belowMinLift], ['failed', ['task/variant']]);
  assert.ok(fs.existsSync(study.path('../outside/verify')));
});

test("a pattern in serverFiles is not bound by the search's budget", async (t) => {
  const harness = { command: ['./agent', '{prompt}'], policy: { limits: { hideEntries: 1 } } };
  const serverFiles = ['data/*.txt'];
  const study = new Study(t, 'cat data/a/b/*', [{ output: '.' }], { harness, serverFiles });
  study.write('data/a/b/answer.txt', 'forty-two');
  study.write('data/a/b/other', 'shown');
  assert.equal((await lift(study, ['--trust'])).output('baseline'), 'shown');
});

test("a check's broken sandbox is no failure, unless the harness broke it", async (t) => {
  const command = { target: 'true', read: ['/usr/share'], hide: ['/usr/share'] };
  const { error } = await lift(new Study(t, '', [{ command }]), ['--trust'], 12);
  assert.match(error.message, /a check's sandbox failed/);

  const study = new Study(t, 'rm verify', [{ command: ['./verify'] }]);
  study.write('verify', '#!/bin/sh\n', 0o755);
  assert.equal((await lift(study)).attempt('variant').state, 'failed');
});

test('a judged oracle is a check too, with --trust', async (t) => {
  const checks = [{ output: '.' }, { oracle: 'apt', arm: 'variant' }];
  const study = new Study(t, 'ask shell answer', checks, {
    judge: { command: ['./judge'] },
    oracles: [{ id: 'apt', tool: 'answer', at: '/response-text', rubric: '1 if apt, else 0' }],
  });
  study.write('judge', `#!/bin/sh\ncat >/dev/null; echo '{"score":1,"reason":"apt"}'\n`, 0o755);
  assert.equal((await lift(study)).attempt('variant').checks[1], 'not-checked');
  const { attempt, stderr } = await lift(study, ['--trust']);
  assert.equal(attempt('variant').checks[1], 'pass', stderr);
  assert.match(stderr, /the judge has no passing stamp/);
});

test('a timeout is a failure, and a harness that could not start is not counted', async (t) => {
  const script = '[ -x /sandbox/bellglass ] || exec no-such-agent; sleep 600';
  const study = new Study(t, script, [{ file: 'agent' }], {}, { timeoutMs: 2000 });
  const { task, variant, attempt, stderr } = await lift(study);
  assert.deepEqual([task.baseline.counted, attempt('baseline').state], [0, 'not-started']);
  assert.deepEqual([variant.counted, variant.passed, variant.timedOut], [1, 0, 1]);
  assert.deepEqual([variant.lift, variant.effect], [null, "can't tell yet"]);
  assert.match(stderr, /no-such-agent[^]*variant: the harness never started a server/);
});

test('nothing is kept where the harness or a server does not start', async (t) => {
  const harness = { command: ['no-such-agent', '{prompt}'] };
  const study = new Study(t, '', [{ output: 'x' }], { harness });
  assert.match((await lift(study, [], 12)).error.message, /the harness could not start/);
  study.write('start', 'echo broken >&2; exit 1');
  const { error, stderr } = await lift(study, [], 12);
  assert.match(error.message + error.recovery, /shell does not start[^]*broken/);
  assert.doesNotMatch(stderr, /\[1\/2\]/);
  assert.ok(!fs.existsSync(study.path('lifts')));
});

test("the harness's policy needs --trust, and its key reaches no server or check", async (t) => {
  const harness = { command: ['./agent', '{prompt}'], policy: { secretKeys: ['MODEL_KEY'] } };
  const checks = [{ command: 'test -z "$MODEL_KEY"' }, { called: 'other' }];
  const study = new Study(t, 'echo "key=$MODEL_KEY"; ask shell other', checks, { harness });
  study.write('tools/other', 'echo "server=$MODEL_KEY."');
  study.write('start', '');
  const options = { env: { MODEL_KEY: 'dummy-model-key' } };

  const wary = await lift(study, [], 0, options);
  assert.match(wary.output('variant'), /^key=\n/);
  assert.match(wary.stderr, /left out the harness's policy/);
  assert.match(wary.stderr, /the baseline can never pass "called other"/);
  assert.match(wary.stderr, /a server reads start as it starts/);
  const trusted = await lift(study, ['--trust'], 0, options);
  assert.match(trusted.output('variant'), /^key=dummy-model-key\n.*server=\./);
  assert.equal(trusted.attempt('variant').state, 'passed');
});
