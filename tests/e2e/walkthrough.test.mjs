// Runs the commands of docs/walkthrough.md in one shell, as a reader would.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { World, stage } from './support/world.mjs';

const boundary = '--- next block ---';

// Each `sh` block, with the lines of the `text` block that follows it.
function readBlocks(markdown) {
  const blocks = [];
  for (const [, language, text] of markdown.matchAll(/^```(sh|text)\n([^]*?)^```$/gm)) {
    if (language === 'sh') blocks.push({ commands: text, shown: [] });
    else blocks.at(-1).shown = text.trimEnd().split('\n');
  }
  return blocks;
}

function patternOf(lines) {
  const literal = (text) => text.replace(/[^\w ]/g, '\\$&');
  const patterns = lines.map((line) => `^ *${line.split('…').map(literal).join('.*')}$`);
  return new RegExp(patterns.join('[^]*'), 'm');
}

test('the walk-through runs, and prints what it shows', async (t) => {
  const world = new World(t);
  fs.cpSync(path.join(stage, 'bin'), world.path('build'), { recursive: true });
  fs.mkdirSync(world.path('contrib'));
  fs.symlinkSync(path.join(stage, 'examples'), world.path('contrib/examples'));
  const blocks = readBlocks(fs.readFileSync(path.join(stage, 'walkthrough.md'), 'utf8'));
  assert.ok(blocks.filter((block) => block.shown.length > 0).length >= 5);

  const script = blocks.map((block) => block.commands).join(`echo '${boundary}'\n`);
  const { status, stdout, stderr } = await world.program('sh', ['-ec', script]);
  assert.equal(status, 0, stdout + stderr);
  const printed = stdout.split(boundary);
  blocks.forEach((block, index) => assert.match(printed[index], patternOf(block.shown)));
});
