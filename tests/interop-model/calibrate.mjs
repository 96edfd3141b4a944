// Calibrates a real model: calibrate.mjs BELLGLASS LLAMA_SERVER MODEL_FILE THREADS
// The client must work. The model may fail its calibration, and whatever it gets is printed.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';

assert.deepEqual(Object.keys(os.networkInterfaces()), ['lo'], 'run this through tests/isolate');
const [bellglass, llama, model, threads] = process.argv.slice(2);
const key = 'dummy-key-0123456789';
const home = fs.mkdtempSync(path.join(os.tmpdir(), 'bellglass-model-'));
const file = path.join(home, 'evaluation.json');
const text = fs.readFileSync(new URL('evaluation.json', import.meta.url), 'utf8');
const log = path.join(home, 'server.log');

const server = spawn(llama, [
  '--model', model, '--host', '127.0.0.1', '--port', '8080', '--api-key', key, '--offline',
  '--threads', threads, '--threads-batch', threads, '--ctx-size', '2048', '--parallel', '1',
], {
  env: { HOME: home, OMP_NUM_THREADS: threads },
  stdio: ['ignore', 'ignore', fs.openSync(log, 'w')],
});

function calibrate(evaluation, flags = [], secret = key) {
  fs.writeFileSync(file, evaluation);
  const env = { HOME: home, JUDGE_KEY: secret };
  return spawnSync(bellglass, ['calibrate', '--trust', home, ...flags], { env, encoding: 'utf8' });
}

try {
  while (!(await fetch('http://127.0.0.1:8080/health').catch(() => null))?.ok) {
    assert.equal(server.exitCode ?? server.signalCode, null, fs.readFileSync(log, 'utf8'));
    await pause(200);
  }

  const refused = calibrate(text, [], 'another-dummy-key');
  assert.equal(refused.status, 12, refused.stderr);
  assert.match(refused.stderr, /HTTP 401/);

  const long = calibrate(text.replace('E4012', 'word '.repeat(4000)).replace(': 300', ': 2'));
  assert.equal(long.status, 12, long.stderr);
  assert.match(long.stderr, /HTTP 400: .*context/);

  const cut = JSON.parse(calibrate(text.replace(': 300', ': 2'), ['--json']).stdout);
  assert.equal(cut.unusable, cut.examples);
  assert.match(cut.worst[0].reason, /cut off/);

  const measured = calibrate(text);
  assert.ok([0, 1].includes(measured.status), measured.stderr);
  const stamp = JSON.parse(fs.readFileSync(path.join(home, 'calibration.json')));
  assert.ok(stamp.unusable < stamp.examples, 'the model gave no usable reply');
  console.log(`${path.basename(model)}\n${measured.stdout}`);
  console.log(`Scores: ${JSON.stringify(stamp.scores)}; ${stamp.unusable} unusable`);
} finally {
  server.kill('SIGKILL');
  fs.rmSync(home, { recursive: true });
}
