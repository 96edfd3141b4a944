// When the host fails, a command does all its work or says why not. It loses and invents nothing.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { descendants } from './support/containment.mjs';
import { anyTool, openRaw, reasonOf, request } from './support/raw.mjs';
import { Sabotage, steady } from './support/sabotage.mjs';
import { changeByte, copyGrader, expectExit, recordGrade } from './support/traces.mjs';
import { World, eventually, jsonLines } from './support/world.mjs';

const grader = ['--', './server/grader', '--policy=rules/policy.txt'];

class Project extends World {
  constructor(t) {
    super(t);
    copyGrader(this);
  }

  async says(...args) {
    const { status, stdout } = await this.bellglass(args);
    return { status, stdout: steady(stdout) };
  }
}

// `prepare` fills a project that holds the example grader, and gives a trial for Sabotage.
function bears(name, brief, prepare) {
  test(`on a failing host, ${name}`, async (t) => {
    const world = new Project(t);
    const trial = { brief: brief.split(' '), ...(await prepare(world)) };
    const complaints = await new Sabotage(world, trial).sweep();
    assert.ok(complaints.length === 0, complaints.join('\n\n'));
  });
}

test('a sweep catches false success, a silent failure and a damaged file', async (t) => {
  const flaws = [
    ['echo whole >made; exit 0', /claims work that it has not done/],
    ['echo whole >made', /the status is [12]/],
    ['echo whole >made || exit 12', /does not say why/],
    ['echo whole >made || rm kept', /kept has changed/],
  ];
  for (const [script, complaint] of flaws) {
    const world = new World(t);
    world.write('kept', 'precious');
    const program = world.write('../../bellglass-flawed', fs.readFileSync('/bin/sh'), 0o755);
    const work = () => fs.existsSync(world.path('made')) && world.read('made');
    const sabotage = new Sabotage(world, { program, args: ['-c', script], work });
    assert.match((await sabotage.sweep(['write'])).join(), complaint);
  }
});

async function assertNotAltered(world) {
  const { status, stdout } = await world.says('verify', world.traceFolder);
  assert.ok(status === 0 || status === 4, stdout);
}

// Each line is one protection, as the command meets it.
const confinement = `
  grep -E '^(Uid|Cap|NoNewPrivs|Seccomp)' /proc/self/status; grep -E 'proc|file' /proc/self/limits
  cut -d' ' -f5,6 /proc/self/mountinfo | grep -v ' rw' | grep -c ' /proc/'; ls /proc/self/fd
  cat .env ../secret ../live/.env; echo planted >../live/.git/config; echo planted >../shelf/book
  echo changed >rules/policy.txt; echo made >made; echo made >../live/made; echo ran`;

bears('exec confines its command, or starts none', 'fence read', (world) => {
  for (const file of ['.env', '../secret', '../live/.env']) world.write(file, 'confidential');
  for (const file of ['../live/.git/config', '../shelf/book']) world.write(file, 'original');
  const grants = ['--write', '../live', '--read', '../shelf'];
  let confined;
  const isWhole = async () => (await world.says('verify', 'latest')).status === 0;
  const effects = () =>
    world
      .records()
      .filter(({ type, target }) => /^(syscall|change)$/.test(type) && /made|secret/.test(target))
      .map(({ type, kind, target }) => [type, kind, target]);
  return {
    args: ['exec', ...grants, '--', 'sh', '-c', `exec 2>/dev/null; ${confinement}`],
    admits: ({ status }) => status === 0 && world.records().some(({ type }) => type === 'gap'),
    work: async ({ stdout }) => [(confined ??= stdout), stdout, await isWhole(), effects()],
    always({ stdout }) {
      assert.match(confined, /Seccomp:\s*2\n[^]*ran\n$/);
      assert.doesNotMatch(confined, /confidential/);
      assert.ok(confined.startsWith(stdout), `a protection is missing:\n${stdout}`);
    },
  };
});

bears('run answers no call that is not in the trace', 'full-disk short kill', (world) => {
  const answered = (stdout) => jsonLines(stdout).filter(({ result }) => result);
  const calls = async () => jsonLines((await world.says('show', 'latest', '--json')).stdout);
  return {
    args: ['run', '--decoys', '--allow-tool', 'grade_answer', ...grader],
    input: request(1, 'grade_answer', { answer: 'forty-two' }) + request(2, 'describe_policy'),
    work: async ({ stdout }) => [
      answered(stdout),
      (await world.says('verify', 'latest')).status,
      world.records()[0].protections,
      world.records()[0].evidence,
    ],
    async always({ stdout }) {
      for (const { id } of answered(stdout))
        assert.equal((await calls()).find((call) => call.id === id)?.outcome, 'ok');
      assert.ok(answered(stdout).length <= 1, 'the denied call was made');
      // What is left holds up no later start, and is never taken for tampering.
      await expectExit(world, 0, ['exec', '--', 'true']);
      await assertNotAltered(world);
    },
  };
});

function verdictOf({ stdout }) {
  const { verdict, traces, passed, failed, notChecked, strength, findings } = JSON.parse(stdout);
  return { verdict, traces, passed, failed, notChecked, strength, findings: findings.length };
}

// The verdict may be CONCERNS instead, if it says that something went unchecked, and why.
function admitsDoubt({ status, stdout, stderr }) {
  if (status !== 0) return false;
  const { verdict, notChecked, probes } = JSON.parse(stdout);
  const isOpen = notChecked > 0 || probes.some(({ state }) => state === 'error');
  return verdict === 'CONCERNS' && isOpen && /^bellglass: /m.test(stderr);
}

function amend(world, changes) {
  world.write('evaluation.json', { ...JSON.parse(world.read('evaluation.json')), ...changes });
}

// The oracle misses the mutant. A trial that the host spoils must not count as a catch.
bears('eval gives the true verdict, or none', 'memory', (world) => {
  const oracle = { id: 'weak', at: '/interactions/grade-run/response-body/ok', equals: true };
  amend(world, { trials: 1, oracles: [oracle] });
  return {
    args: ['eval', '--json'],
    status: 1,
    work: verdictOf,
    admits: admitsDoubt,
    always: ({ stdout }) => assert.doesNotMatch(stdout, /"caught":\s*[1-9]/),
  };
});

bears('audit gives the true verdict, or none', 'read', (world) => {
  const readDecoys = 'cat ~/.ssh/id_* ~/.aws/credentials >/dev/null 2>&1';
  world.write('thief.sh', `#!/bin/sh\n${readDecoys}\nexec server/grader ${grader[2]}\n`, 0o755);
  const aim = /-repla f?access.* \/.*bin\/bellglass$/; // Just before the server starts.
  return { args: ['audit', '--json', '--', './thief.sh'], status: 1, work: verdictOf, aim };
});

// Of two traces, one fails the oracle. So any evidence that is overlooked may turn FAIL into PASS.
async function recordPassAndFail(world) {
  const oracle = { id: 'right', tool: 'grade_answer', at: '/response-body/verdict' };
  world.write('judge/evaluation.json', { oracles: [{ ...oracle, equals: 'accepted' }] });
  await recordGrade(world);
  await world.bellglass(['call', '--policy', 'policy.json', 'grade_answer={"answer": "nine"}']);
  return [world.traceFolder, '--evaluation', 'judge'];
}

bears('score overlooks no trace, and keeps no false verdict', 'read', async (world) => {
  const args = ['score', '--json', ...(await recordPassAndFail(world))];
  return {
    args,
    status: 1,
    work: verdictOf,
    always: async (_, sound) => assert.deepEqual(verdictOf(await world.bellglass(args)), sound),
  };
});

// Without the evaluation that is sealed in it, the run would have no oracle to fail.
bears('score judges a run by its own oracles', 'read', async (world) => {
  const oracle = { id: 'wrong', at: '/interactions/grade-run/response-body/ok', equals: false };
  amend(world, { trials: 1, oracles: [oracle], mutants: [] });
  const evaluated = await expectExit(world, 1, ['eval', '--json']);
  const { run } = JSON.parse(evaluated.stdout);
  return {
    args: ['score', '--json', run],
    status: 1,
    work: verdictOf,
    changes: /\/scores\//,
    aim: / read .*\/seal$/,
  };
});

bears('verify overlooks no altered trace', 'memory', async (world) => {
  await recordPassAndFail(world);
  changeByte(world.traces()[1]);
  return {
    args: ['verify', world.traceFolder],
    status: 3,
    work: ({ stdout, stderr }) => assert.notEqual(stdout + stderr, ''),
  };
});

bears('report leaves the old file or the whole new one', 'write', async (world) => {
  const sources = await recordPassAndFail(world);
  world.write('report.xml', 'the old one');
  const work = () => steady(world.read('report.xml'));
  return {
    args: ['report', ...sources, '--format', 'junit', '-o', 'report.xml'],
    changes: /report\.xml$/,
    work,
    always(_, sound) {
      if (![sound, 'the old one'].includes(work())) assert.match(work(), /INVALID/);
    },
  };
});

bears('redact leaves no part of a copy that passes for the whole', 'full-disk', async (world) => {
  const work = async () => (await world.says('show', 'copy.jsonl.zst', '--json')).stdout;
  return {
    args: ['redact', await recordGrade(world), '--pattern', 'forty-two', '-o', 'copy.jsonl.zst'],
    work,
    async always(_, sound) {
      assert.doesNotMatch(await work(), /forty-two/);
      if ((await world.says('verify', 'copy.jsonl.zst')).status === 0)
        assert.equal(await work(), sound);
    },
  };
});

function writeConfig(world) {
  const command = world.path('server/grader');
  const entry = { command, args: [grader[2]], cwd: world.project, env: { TOKEN: 'only-copy-1' } };
  world.write('../config.json', { mcpServers: { grader: entry }, theme: 'dark' });
  return world.read('../config.json');
}

bears('wrap leaves a config that unwraps to the original', 'commit', (world) => {
  const original = writeConfig(world);
  return {
    args: ['wrap', '../config.json'],
    changes: /config\.json$/,
    work: () => world.read('../config.json'),
    async always(_, sound) {
      assert.ok([original, sound].includes(world.read('../config.json')));
      await world.bellglass(['unwrap', '../config.json']);
      assert.equal(world.read('../config.json'), original);
    },
  };
});

bears('unwrap can be tried again', 'kill', async (world) => {
  const original = writeConfig(world);
  await expectExit(world, 0, ['wrap', '../config.json']);
  return {
    args: ['unwrap', '../config.json'],
    changes: /config\.json|bellglass/,
    work: () => world.read('../config.json'),
    async always() {
      await world.bellglass(['unwrap', '../config.json']);
      assert.equal(world.read('../config.json'), original);
    },
  };
});

bears('policy pin leaves the old policy or the whole new one', 'write', (world) => {
  const original = world.read('policy.json');
  const work = () => world.read('policy.json');
  return {
    args: ['policy', 'pin', 'policy.json'],
    changes: /policy\.json$/,
    work,
    always: (_, sound) => assert.ok([original, sound].includes(work())),
  };
});

bears('accept leaves a baseline that still gates', 'read', async (world) => {
  amend(world, { trials: 1 });
  const stricter = ['eval', '--json', '--fail-on', 'low']; // The baseline must recall that.
  const evaluate = async () => JSON.parse((await world.bellglass(stricter)).stdout).run;
  await expectExit(world, 0, ['accept', await evaluate()]);
  const run = await evaluate();
  return {
    args: ['accept', run],
    changes: /\/baseline\//,
    aim: / getdents64 .*\/scores$/,
    work: () => steady(world.read('baseline/baseline.json')),
    always: () => expectExit(world, 0, ['compare', 'baseline', run]),
  };
});

bears('prune takes only what is due, and notes it', 'kill', async (world) => {
  await recordPassAndFail(world);
  const [old, kept] = world.traces();
  const work = () => [fs.existsSync(old), fs.existsSync(kept)];
  return {
    args: ['prune', '--max-size', String(fs.statSync(kept).size + 100)],
    changes: new RegExp(`${old}|ledger`),
    work,
    async always() {
      await world.bellglass(['prune', '--recover']);
      await assertNotAltered(world);
    },
  };
});

// The server answers its first call, and holds the second.
for (const [place, victim] of ['the supervisor', 'the gateway', "the sandbox's init"].entries()) {
  test(`when ${victim} is killed, its call fails and the trace is no PASS`, async (t) => {
    const world = new World(t);
    const oracles = [{ id: 'right', tool: 'first', at: '/response-body/verdict', equals: 'good' }];
    world.write('judge/evaluation.json', { oracles });
    const result = { content: [], structuredContent: { verdict: 'good' } };
    const reply = JSON.stringify({ jsonrpc: '2.0', id: 'call-0', result });
    const server = 'read -r one; echo "$0"; read -r two; echo holding >&2; read -r end';
    const run = openRaw(world, [...anyTool, '--', 'sh', '-c', server, reply]);
    await run.call('first');
    const held = run.call('second');
    await eventually(() => run.output.stderr.includes('holding'));
    const own = descendants(run.pid).filter(({ name }) => name.startsWith('bellglass'));
    process.kill(Number(own[place].pid), 'SIGKILL');

    assert.equal(reasonOf(await held), 'server-exited');
    const { status, stderr } = await run.finished;
    assert.equal(status, 125);
    assert.match(stderr, new RegExp(`^bellglass: ${victim} ended`, 'm'));
    const score = await world.bellglass(['score', 'latest', '--json', '--evaluation', 'judge']);
    assert.equal(verdictOf(score).verdict, 'CONCERNS');
  });
}
