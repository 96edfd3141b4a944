// The report's page in the system's Chromium.
/* global document, getComputedStyle, window */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { after, test } from 'node:test';
import { recordDefaced } from '../e2e/support/defaced.mjs';
import { Project, mutant, says } from '../e2e/support/evaluations.mjs';
import { expectExit } from '../e2e/support/traces.mjs';
import { World, fixture } from '../e2e/support/world.mjs';
import { peer, withoutBrowser as skip } from './peers.mjs';

const home = (process.env.HOME = fs.mkdtempSync('/tmp/bellglass-browser-'));
let browser;

after(async () => {
  await browser?.close();
  fs.rmSync(home, { recursive: true, force: true });
});

// `problems` gathers errors, breaches of the page's policy, and requests for anything else.
async function open(world, source, options = {}) {
  const file = world.path('../report.html');
  await expectExit(world, 0, ['report', source, '-o', file]);
  browser ??= await createRequire(import.meta.url)(
    peer('npm/node_modules/playwright-core'),
  ).chromium.launch({ executablePath: '/usr/bin/chromium' });
  const page = await browser.newPage(options);
  const problems = [];
  world.t.after(() => page.close());
  page.setDefaultTimeout(120000);
  page.on('console', (message) => problems.push(message.text()));
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('request', (request) => request.url().endsWith(file) || problems.push(request.url()));
  await page.goto(`file://${file}`);
  return { page, problems };
}

const focused = (page) => page.evaluate(() => document.activeElement.textContent);

test("a server's markup stays text, even where the policy is ignored", { skip }, async (t) => {
  const world = new World(t);
  const { page, problems } = await open(world, await recordDefaced(world), { bypassCSP: true });
  for (const summary of await page.locator('summary').all()) await summary.click();

  for (const section of ['#verdict', '#findings', '#tools', '#entries', '#evidence']) {
    const text = await page.textContent(section);
    assert.match(text, /<script>window\.ran = 1<\/script>/, section);
    assert.doesNotMatch(text, /[\u202E\u200B]/, section);
  }
  assert.ok((await page.locator('#entries mark').allTextContents()).includes('\\u{202e}'));
  assert.equal(await page.locator('script').count(), 2);
  assert.equal(await page.locator('img, [onerror], a:not([href^="#"])[href]').count(), 0);
  assert.equal(await page.evaluate(() => window.ran), undefined);
  assert.deepEqual(problems, []);
});

test('its policy runs its own script and style, and no other', { skip }, async (t) => {
  const world = new World(t);
  const { page, problems } = await open(world, await recordDefaced(world));
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  await page.emulateMedia({ colorScheme: 'dark' });
  assert.notEqual(await paper(), light);
  await page.setViewportSize({ width: 360, height: 700 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  assert.ok(await page.isVisible('#entries'));
  assert.deepEqual(problems, []);
  await page.emulateMedia({ media: 'print' });
  assert.deepEqual([await page.isVisible('nav'), await page.isVisible('.card')], [false, true]);

  const planted = '<script>window.ran = 1</script></body>';
  world.write('../report.html', world.read('../report.html').replace('</body>', planted));
  await page.reload();
  assert.equal(await page.evaluate(() => window.ran), undefined);
  assert.match(problems.join(), /Content Security Policy/);
});

test('the verdict, findings and claims need no script', { skip }, async (t) => {
  const world = new World(t);
  const { page } = await open(world, await recordDefaced(world), { javaScriptEnabled: false });
  assert.match(await page.innerText('h1'), /^FAIL/);
  assert.match(await page.innerText('#findings'), /decoy-read\s+in\s+peek/);
  assert.match(await page.innerText('#tools'), /unused[^]*Not exercised: it was not called/);
});

test('the keyboard leads from a search to a finding, and to its effect', { skip }, async (t) => {
  const world = new World(t);
  const { page, problems } = await open(world, await recordDefaced(world));
  await page.keyboard.press('/');
  await page.keyboard.type('decoy-read');
  assert.equal(await page.locator('#findings .card:visible').count(), 1);
  assert.match(await page.innerText('#findings'), /\d+ hidden by the filter/);
  for (let tabs = 0; tabs < 10 && !/^Show in/.test(await focused(page)); tabs++) {
    await page.keyboard.press('Tab');
  }
  await page.keyboard.press('Enter');
  assert.match(await focused(page), /peek/);
  assert.match((await page.locator('.cited').allInnerTexts()).join(), /\.aws\/credentials/);
  await page.keyboard.press('Enter');
  assert.equal(await page.locator('#entries [open]').count(), 0);
  assert.deepEqual(problems, []);
});

test('an evaluation shows its matrix, its gaps and its drift', { skip }, async (t) => {
  const project = new Project(t, { one: 'echo 1', two: 'echo 2', three: 'echo 3' });
  project.amend({
    oracles: [says('one', '1'), says('two', '2')],
    mutants: [mutant('seen', 'tools/two', '2', '4'), mutant('unseen', 'tools/three', '3', '4')],
  });
  const earlier = (day) => ({ time: `2020-01-${10 + day}T00:00:00.000Z`, score: 1 - day / 10 });
  const lines = [...Array(10).keys()].map((day) => ({ format: 1, run: `${day}`, ...earlier(day) }));
  project.write('history.jsonl', lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  const { page } = await open(project, (await project.evaluate([], { status: 1 })).score);
  const cells = (id) => page.locator(`.matrix tr:has(th code:text-is("${id}")) td`).allInnerTexts();
  assert.deepEqual(await cells('seen'), ['caught', '', '●']);
  assert.deepEqual(await cells('unseen'), ['missed', '', '']);
  assert.match(await page.innerText('#gaps'), /oracles \+= /);
  const chart = page.locator('#drift figure').first();
  assert.match(await chart.innerText(), /score[^]*1\.00 → 0\.10\s+drifting/);
  assert.match(await chart.locator('polyline').getAttribute('points'), /^0.0,0.0 .* 200.0,45.0$/);
});

test('100,000 calls are all there, a page at a time', { skip }, async (t) => {
  const world = new World(t);
  const trace = world.path('bulk.jsonl.zst');
  execFileSync('/usr/bin/python3', [fixture('bulk_trace.py'), trace, 'calls', '48', '0']);
  const { page, problems } = await open(world, trace);
  const calls = Number(await page.innerText('.tiles div:has(dt:text-is("Calls")) dd'));
  assert.ok(calls >= 100000, `${calls} calls`);
  assert.equal(await page.innerText('#range'), `1–100 of ${calls.toLocaleString('en')}`);
  assert.ok((await page.locator('*').count()) < 2000);

  await page.locator('#entries summary').last().press('ArrowDown');
  assert.match(await page.innerText('#range'), /^101–200 /);
  await page.fill('#search', '/work/299998');
  await page.click('#entries summary');
  assert.match(await page.innerText('#entries'), /read\s+\/work\/299998/);
  await page.selectOption('#by-effect', 'read');
  assert.match(await page.innerText('#range'), /^1–1 of 1 /);
  await page.check('#by-trouble');
  assert.match(await page.innerText('#range'), /^No entries/);
  assert.deepEqual(problems, []);
});
