// Each kind of file that people write, saved in each way that their tools save it. It must give
// what the clean file gives, or a message that names the cause.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { World, fixture } from './support/world.mjs';

const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

const ofText = {
  bom: (text) => `\ufeff${text}`,
  utf16: (text) => utf16(text.replaceAll('\n', '\r\n')),
  utf16be: (text) => utf16(text).swap16(),
  crlf: (text) => text.replaceAll('\n', '\r\n'),
  cr: (text) => text.replaceAll('\n', '\r'),
  blankLines: (text) => `\n${text.replaceAll('\n', '\n \n')}`,
  spaces: (text) => text.replaceAll('\n', ' \t\n'),
  openEnd: (text) => text.trimEnd(),
};

const ofJson = {
  ...ofText,
  comments: (text) => `/* été */\n${text.replaceAll('\n', ' // "a\n')}`,
  commas: (text) => text.replace(/([^[{\s])(\s*[\]}])$/gm, '$1,$2'),
  quotedNumbers: (text) => text.replace(/(?<=\w": ?)[\d.]+/g, '"$&"'),
  latin1: (text) => Buffer.from(text, 'latin1'),
};

const ofLines = { ...ofJson, joined: (text) => text.replace(/^\{/gm, '\ufeff{') };

const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
const lines = (...values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');
const stored = (name) => fs.readFileSync(fixture(`results/${name}`), 'utf8');

const QUOTED = /must be a number, not a string.*without quotes/s;
const NOT_UTF8 = /not valid UTF-8.*Save it as UTF-8/s;

const evaluation = JSON.parse(stored('evaluation.json'));
const [run] = fs.readdirSync(fixture('results/runs'));
const trace = fixture(`results/runs/${run}/traces/000-clean.1.1.jsonl.zst`);
const entry = JSON.parse(stored('history.jsonl'));
const tool = (name) => ({ name, description: 'café', inputSchema: { type: 'object' } });
const call = { tool: 'find', arguments: { q: 'café' } };
const chat = (reward) => ({ case: 'café', reward, messages: [{ role: 'user', content: 'hi' }] });

// The folder that each test starts from, beside the stored results.
const files = {
  'policy.json': json({ tools: ['café', { name: 'b', maxCalls: 3 }], read: ['.'] }),
  'evaluation.json': json({
    ...evaluation,
    requirements: 'needs.md',
    mutants: [{ id: 'é', file: 'rules.txt', find: 'café\nmode: strict', replace: '' }],
  }),
  'needs.md': '# Needs\n\nA café.\n',
  'rules.txt': '# café\nmode: strict\nlimit: 3\n',
  'history.jsonl': lines(...[...'123456789'].map((n) => ({ ...entry, run: n, time: n }))),
  'cases.jsonl': lines(
    { id: 1, prompt: 'café', expect: call },
    { id: 2, prompt: 'hi', expect: { tool: null } },
  ),
  'outputs.jsonl': lines({ id: 1, model: 'm', calls: [call] }, { id: 2, model: 'm', calls: [] }),
  'tools.jsonl': lines(tool('find'), tool('open')),
  'model.json': json({ command: ['true'], model: 'café', retries: 1 }),
  'chats.jsonl': lines(chat(1), chat(0)),
  'mcp.json': json({ servers: { café: { command: './server.sh', envFile: 'server.env' } } }),
  'server.env': '# café\nLEVEL=3\nexport MODE="a b"\n',
};

const select = 'select --cases cases.jsonl --outputs outputs.jsonl --tools tools.jsonl --json';
const check = 'check --trust --json';
const wrap = 'wrap --dry-run mcp.json';
const verify = 'verify --key key.pub ./signed.jsonl.zst';
const keyed = ['keygen key.key', `redact ${trace} -o signed.jsonl.zst --sign key.key`];

// `named` has the variants that are refused, with what must be said of each.
const kinds = [
  { file: 'policy.json', forms: ofJson, command: 'policy check --json ./policy.json',
    named: { quotedNumbers: QUOTED, latin1: NOT_UTF8 } },
  { file: 'evaluation.json', forms: ofJson, command: check,
    named: { quotedNumbers: /label\W+ must be a number, not a string/, latin1: NOT_UTF8 } },
  { file: 'needs.md', forms: ofText, command: check },
  { file: 'rules.txt', forms: { ...ofText, latin1: ofJson.latin1 }, command: check,
    named: { utf16: /which is UTF-16/, utf16be: /which is UTF-16/, latin1: /which is not UTF-8/,
      blankLines: /white space differs/, spaces: /white space differs/ } },
  { file: 'baseline/baseline.json', forms: ofJson, command: 'compare baseline baseline --json',
    named: { quotedNumbers: /numbers in quotes/ } },
  { file: 'history.jsonl', forms: ofLines, command: 'drift --json',
    named: { quotedNumbers: /numbers unquoted/ } },
  { file: 'cases.jsonl', forms: ofLines, command: select, named: { latin1: NOT_UTF8 } },
  { file: 'outputs.jsonl', forms: ofLines, command: select, named: { latin1: NOT_UTF8 } },
  { file: 'tools.jsonl', forms: ofLines, command: select, named: { latin1: NOT_UTF8 } },
  { file: 'model.json', forms: ofJson, command: `${select} --model m=model.json`,
    named: { quotedNumbers: QUOTED, latin1: NOT_UTF8 } },
  { file: 'result.json', forms: ofJson, before: [`${select} --save result.json`],
    command: 'compare result.json result.json --json',
    named: { quotedNumbers: /numbers are in quotes/ } },
  { file: 'chats.jsonl', forms: ofLines, command: 'import chats.jsonl -o made --json',
    named: { latin1: NOT_UTF8 } },
  { file: 'mcp.json', forms: ofJson, command: wrap, named: { latin1: NOT_UTF8 } },
  { file: 'server.env', forms: ofText, command: wrap, pick: /variables.*/ },
  { file: 'key.pub', forms: ofText, before: keyed, command: verify },
  { file: 'key.key', forms: ofText, before: keyed,
    command: `redact ${trace} -o made --sign key.key`, pick: /^/ },
  { file: 'signed.jsonl.zst.minisig', forms: ofText, before: keyed, command: verify,
    named: { spaces: /comment/ } },
];

class Desk extends World {
  constructor(t) {
    super(t);
    this.project = path.join(this.home, 'Mes fichiers (été 2)');
    fs.cpSync(fixture('results'), this.project, { recursive: true });
    for (const [name, text] of Object.entries(files)) this.write(name, text);
  }

  async say(command) {
    for (const made of ['made', 'made.minisig']) {
      fs.rmSync(this.path(made), { recursive: true, force: true });
    }
    const { status, stdout, stderr } = await this.bellglass(command.split(' '));
    return { status, text: stdout + stderr };
  }
}

for (const { file, forms, command, before = [], named = {}, pick = /.*/s } of kinds) {
  test(`${file} is read however it was saved, or the cause is named`, async (t) => {
    const desk = new Desk(t);
    for (const step of before) assert.equal((await desk.say(step)).status, 0, step);
    const text = desk.read(file);
    const clean = await desk.say(command);
    assert.equal(clean.status, 0, clean.text);

    for (const [name, save] of Object.entries(forms)) {
      desk.write(file, save(text));
      const saved = await desk.say(command);
      const context = `${name}: ${saved.text}`;
      assert.equal(saved.status === 0, !named[name], context);
      if (named[name]) assert.match(saved.text, named[name], context);
      else assert.equal(saved.text.match(pick)[0], clean.text.match(pick)[0], context);
    }
  });
}
