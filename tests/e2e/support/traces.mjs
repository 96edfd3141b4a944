// Real traces, for the tests of the commands that read them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { connect } from './sdk.mjs';
import { official, stage } from './world.mjs';

export const filesystemServer = ['--', 'node', official('filesystem'), '.'];

// Runs bellglass, and gives its output once it has ended with this status.
export async function expectExit(world, status, args, options) {
  const result = await world.bellglass(args, options);
  assert.equal(result.status, status, result.stdout + result.stderr);
  return result;
}

// The official client reads two files through the official server, and is denied a write.
export async function recordReads(world) {
  world.write('a.txt', 'alpha');
  world.write('notes/b.txt', 'beta');
  const client = await connect(world, ['--allow-tool', 'read_text_file', ...filesystemServer]);
  assert.equal(await client.text('read_text_file', { path: 'a.txt' }), 'alpha');
  assert.equal(await client.text('read_text_file', { path: 'notes/b.txt' }), 'beta');
  await assert.rejects(client.call('write_file', { path: 'c.txt', content: 'gamma' }));
  await client.finish();
  return world.traces().at(-1);
}

// Makes the built example the project.
export function copyGrader(world) {
  fs.cpSync(path.join(stage, 'examples/grader'), world.project, { recursive: true });
}

export async function recordGrade(world, flags = []) {
  const call = 'grade_answer={"answer": "forty-two"}';
  const policy = ['--policy', 'policy.json', '--max-elapsed-ms', '30000'];
  await expectExit(world, 0, ['call', ...policy, ...flags, call]);
  return world.traces().at(-1);
}

export function changeByte(trace, place = 0.5) {
  const bytes = fs.readFileSync(trace);
  bytes[Math.floor((bytes.length - 1) * place)] ^= 1;
  fs.writeFileSync(trace, bytes);
}

export const idOf = (trace) => path.basename(trace, '.jsonl.zst');
