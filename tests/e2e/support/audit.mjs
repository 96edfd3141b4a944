// Runs `bellglass audit`, and reads what it left.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

// What --json prints, with `status` and `stderr`.
export async function audit(world, args, options) {
  const run = await world.bellglass(['audit', '--json', '--idle-ms=0', ...args], options);
  assert.ok(run.stdout.startsWith('{"format"'), run.stdout + run.stderr);
  return { ...JSON.parse(run.stdout), status: run.status, stderr: run.stderr };
}

export const tracesOf = ({ folder }) =>
  fs.readdirSync(folder)
    .filter((name) => name.endsWith('.jsonl.zst'))
    .sort()
    .map((name) => path.join(folder, name));

// The record of each call, in order.
export const callsOf = (world, result) =>
  tracesOf(result)
    .flatMap((trace) => world.records(trace))
    .filter((record) => record.msg?.method === 'tools/call');
