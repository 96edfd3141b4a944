// The docs, the help and the man pages, held to each other. Run from the top of the tree.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { bellglass, build, commands, lacks } from './support.mjs';

const read = (file) => fs.readFileSync(file, 'utf8');
const withoutCode = (markdown) => markdown.replace(/^ *```[^]*?^ *```$/gm, '');
const helpOf = (command, COLUMNS) =>
  execFileSync(bellglass, [command, '--help'], { encoding: 'utf8', env: { COLUMNS } });

function markdownBelow(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const name = path.join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : markdownBelow(name);
    return name.endsWith('.md') ? [name] : [];
  });
}

const docs = ['README.md', 'SECURITY.md', ...markdownBelow('docs'), ...markdownBelow('contrib')];
const manPages = fs
  .readdirSync(path.join(build, 'man'))
  .filter((name) => /\.\d$/.test(name))
  .map((name) => path.join(build, 'man', name));

// As GitHub makes them: a repeated heading gets a number.
function anchorsOf(file) {
  const anchors = new Set();
  for (const [, title] of withoutCode(read(file)).matchAll(/^#+ (.*)$/gm)) {
    const slug = title.toLowerCase().replace(/[^\p{L}\d _-]/gu, '').replaceAll(' ', '-');
    let anchor = slug;
    for (let count = 1; anchors.has(anchor); count++) anchor = `${slug}-${count}`;
    anchors.add(anchor);
  }
  return anchors;
}

function linksOf(file) {
  const prose = withoutCode(read(file)).replace(/`[^`]*`/g, '');
  return [...prose.matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([text, name, anchor]) => ({
    text: `${file}: ${text.slice(1)}`,
    target: name ? path.join(path.dirname(file), name) : file,
    anchor,
  }));
}

test('every relative link and anchor resolves', () => {
  const links = docs.flatMap(linksOf);
  assert.ok(links.filter((link) => link.anchor).length > 50);
  const broken = links.filter(
    ({ target, anchor }) => !fs.existsSync(target) || (anchor && !anchorsOf(target).has(anchor)),
  );
  assert.deepEqual(broken.map((link) => link.text), []);
});

test('the README links every page of the manual', () => {
  const linked = linksOf('README.md').map((link) => link.target);
  assert.deepEqual(markdownBelow('docs').filter((file) => !linked.includes(file)), []);
});

test('every command line in the docs and the help has only flags that exist', () => {
  const helps = Object.fromEntries(commands.map((command) => [command, helpOf(command)]));
  const texts = [...docs.map(read), ...Object.values(helps)].join('\n').replaceAll('\\\n', ' ');
  const pattern = new RegExp(`bellglass (${commands.join('|')}) ([^\`|&;#\n]*)`, 'g');
  const lines = [...texts.matchAll(pattern)];
  assert.ok(lines.length > 100);
  const unknown = lines.filter(([, command, rest]) =>
    (rest.split(/(^| )-- /)[0].match(/(?<![^ ])--[a-z-]+/g) ?? []).some(
      (flag) => !new RegExp(`(^  |, )${flag}[ ,\n]`, 'm').test(helps[command]),
    ),
  );
  assert.deepEqual(unknown.map(([line]) => line), []);
});

test('help fits the width of the terminal', () => {
  const wide = ['--help', ...commands].flatMap((command) =>
    helpOf(command, '80').split('\n').filter((line) => line.length > 80),
  );
  assert.deepEqual(wide, []);
});

test('bellglass(1) has each command with each of its flags', () => {
  const page = read(path.join(build, 'man/bellglass.1')).replaceAll('\\-', '-');
  for (const command of commands) {
    const section = page.split(/^\.S[HS] /m).find((text) => text.startsWith(`${command}\n`));
    for (const [flag] of helpOf(command, '9999').matchAll(/--[a-z][a-z-]*/g)) {
      assert.ok(section.includes(flag), `${command} ${flag}`);
    }
  }
});

test('where bellglass cannot run, its page says what it leaves out', () => {
  const { status, stdout, stderr } = spawnSync('sh', ['docs/man/help.sh', './README.md']);
  assert.equal(status, 0);
  for (const text of [stdout, stderr]) assert.match(String(text), /leaves out the commands/);
});

test('the man pages render without a warning, or Markdown', { skip: lacks('groff') }, () => {
  assert.equal(manPages.length, 4);
  for (const page of manPages) {
    for (const device of ['-Tutf8', '-Tps']) {
      const { status, stderr } = spawnSync('groff', ['-man', '-ww', '-z', device, page]);
      assert.deepEqual([status, String(stderr)], [0, ''], `${page} ${device}`);
    }
    assert.doesNotMatch(read(page), /\]\([\w#./]|^\|\\-|\\\(ga\\\(ga/m, page);
  }
});
