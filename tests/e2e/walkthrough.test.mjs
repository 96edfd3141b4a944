// Runs the commands of the walk-through, and of each guide, in one shell, as a reader would.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { World, official, stage } from './support/world.mjs';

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

async function follow(world, markdown) {
  const blocks = readBlocks(markdown);
  assert.ok(blocks.filter((block) => block.shown.length > 0).length >= 3);
  const script = blocks.map((block) => block.commands).join(`echo '${boundary}'\n`);
  const { status, stdout, stderr } = await world.program('sh', ['-ec', script]);
  assert.equal(status, 0, stdout + stderr);
  const printed = stdout.split(boundary);
  blocks.forEach((block, index) => assert.match(printed[index], patternOf(block.shown)));
}

const readPage = (name) => fs.readFileSync(path.join(stage, name), 'utf8');

test('the walk-through runs, and prints what it shows', async (t) => {
  const world = new World(t);
  fs.cpSync(path.join(stage, 'bin'), world.path('build'), { recursive: true });
  fs.mkdirSync(world.path('contrib'));
  fs.symlinkSync(path.join(stage, 'examples'), world.path('contrib/examples'));
  await follow(world, readPage('walkthrough.md'));
});

// The pinned copy of the server stands in for the one that npx would fetch.
for (const name of fs.readdirSync(path.join(stage, 'guides'))) {
  test(`the guide ${name} runs, and prints what it shows`, async (t) => {
    const world = new World(t);
    world.env.PATH = `${path.join(stage, 'bin')}:${world.env.PATH}`;
    const server = `node ${official('filesystem')}`;
    await follow(world, readPage(`guides/${name}`).replace(/npx -y \S+/g, server));
  });
}
