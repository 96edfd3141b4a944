// Switches off each guard in a scratch copy of its file, and runs the one test that must notice:
// node run.mjs BUILD [WORD...]. guards.mk gives it the compiler's command lines.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { editedSources, escaped } from './row.mjs';
import { guards } from './table.mjs';

const execute = promisify(execFile);
const [build, ...words] = process.argv.slice(2);
const { GUARDS_COMPILE, GUARDS_LINK, GUARDS_LIBRARIES } = process.env;
const PROGRAMS = {
  proxy: 'bellglass',
  supervisor: 'bellglass-supervisor',
  replay: 'bellglass-replay',
};

// Some tests notice by waiting for what never comes. They get this long, from their usual time.
const patience = (usualMs) => 10000 + 4 * usualMs;
const CONTROL_PATIENCE_MS = 300000;

const scratch = fs.mkdtempSync('/tmp/bellglass-guards-');
const stage = path.join(scratch, 'stage');
const shell = (command, ...args) => execute('sh', ['-c', command, 'sh', ...args]);

async function compile(folder, sources) {
  const objects = [];
  for (const [file, text] of sources) {
    const copy = path.join(folder, file.replaceAll('/', '-'));
    fs.writeFileSync(copy, text);
    await shell(`${GUARDS_COMPILE} -c -o "$1.o" "$1"`, copy);
    objects.push(`${copy}.o`);
  }
  return objects;
}

// The edited objects come first, so the linker takes their namesakes from no archive.
function link(program, objects) {
  const archives = ['support', 'parts', 'common'].map((name) => `${build}/lib${name}.a`);
  return shell(`${GUARDS_LINK} -o "$@" ${GUARDS_LIBRARIES}`, program, ...objects, ...archives);
}

async function makePrograms(folder, test, sources) {
  const objects = await compile(folder, sources);
  const files = [...sources.keys()];
  const bin = path.join(folder, 'bin');
  fs.mkdirSync(bin);
  if (test.isUnit) await link(`${bin}/unit`, [...objects, `${build}/obj/tests/${test.suite}.o`]);
  for (const [part, name] of test.isUnit ? [] : Object.entries(PROGRAMS)) {
    const own = objects.filter((_, i) => [part, 'common'].includes(files[i].split('/')[0]));
    const main = files.includes(`${part}/main.c`) ? [] : [`${build}/obj/${part}/main.o`];
    if (own.length > 0) await link(`${bin}/${name}`, [...own, ...main]);
    else fs.linkSync(`${stage}/bin/${name}`, `${bin}/${name}`);
  }
}

function commandOf({ suite, name, isUnit }) {
  if (isUnit) return ['env', `TEST_NAME=${name}`, 'bin/unit'];
  const pattern = `--test-name-pattern=^${escaped(name)}$`;
  return ['node', '--test-reporter=tap', pattern, `${suite}.test.mjs`];
}

// Only a test's own report counts. A cell that could not start has noticed nothing.
function outcomeOf({ stdout, killed }) {
  if (killed) return 'hangs';
  if (/^# fail [1-9]|^0%: Checks: 1,/m.test(stdout)) return 'fails';
  if (/^# pass [1-9]|^100%: Checks: 1,/m.test(stdout)) return 'passes';
  return /^# pass 0/m.test(stdout) ? 'is skipped' : 'does not run';
}

async function runTest(test, sources, timeout) {
  const folder = fs.mkdtempSync(path.join(scratch, 'cell-'));
  await makePrograms(folder, test, sources);
  const args = [stage, folder, test.asRoot ? 'root' : 'ordinary', ...commandOf(test)];
  const started = Date.now();
  const result = await execute('tests/guards/cell', args, {
    timeout,
    killSignal: 'SIGKILL',
    maxBuffer: 1 << 26,
  }).catch((error) => error);
  const log = `${result.stdout}${result.stderr}`.replace(/^.*# SKIP test name.*\n/gm, '');
  return { outcome: outcomeOf(result), ms: Date.now() - started, log };
}

// The same test with every guard in place, once for all the guards that it holds.
const controls = new Map();
function control(test) {
  const key = JSON.stringify(test);
  if (!controls.has(key)) controls.set(key, runTest(test, new Map(), CONTROL_PATIENCE_MS));
  return controls.get(key);
}

async function judge(guard) {
  if (guard.test.asRoot && process.getuid() !== 0) return ['skipped', 'it needs root'];
  const usual = await control(guard.test);
  if (usual.outcome === 'is skipped') return ['skipped', 'its test is skipped on this host'];
  if (usual.outcome !== 'passes') return ['BROKEN', `its test ${usual.outcome}`, usual.log];

  const { outcome, log } = await runTest(guard.test, editedSources(guard), patience(usual.ms));
  if (outcome === 'passes') return ['MISSED', `"${guard.test.name}" passes without it`];
  return [['fails', 'hangs'].includes(outcome) ? 'noticed' : 'BROKEN', `its test ${outcome}`, log];
}

async function work(queue, counts) {
  for (const guard of queue) {
    const [verdict, why, log] = await judge(guard).catch((error) => ['BROKEN', error.message]);
    counts[verdict]++;
    console.log(`${verdict.padEnd(8)}${guard.name}: ${why}`);
    if (log) fs.writeFileSync(`${build}/guards/${guard.name.replace(/\W+/g, '-')}.log`, log);
  }
}

const isChosen = ({ name }) => words.some((word) => new RegExp(escaped(word), 'i').test(name));
const chosen = words.length > 0 ? guards.filter(isChosen) : guards;
const counts = { noticed: 0, skipped: 0, MISSED: 0, BROKEN: 0 };
try {
  process.umask(0o022);
  fs.mkdirSync(`${build}/guards`, { recursive: true });
  await execute('tests/e2e/stage', [build, stage]);
  const queue = chosen.values();
  await Promise.all(os.cpus().map(() => work(queue, counts)));
} finally {
  await shell('chmod -R u+rwX "$1"; rm -rf "$1"', scratch);
}
const summary = Object.entries(counts).map(([verdict, n]) => `${n} ${verdict.toLowerCase()}`);
console.log(`${chosen.length} guards: ${summary.join(', ')}. Their logs are in ${build}/guards.`);
process.exitCode = counts.noticed > 0 && counts.MISSED + counts.BROKEN === 0 ? 0 : 1;
