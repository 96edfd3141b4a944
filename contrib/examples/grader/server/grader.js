// The grader of grader.c for Node, so that the evaluation beside it runs with nothing to build.
// It grades an answer by the rules in a text file: node grader.js --policy=FILE
'use strict';
const fs = require('node:fs');
const readline = require('node:readline');
const { setTimeout: sleep } = require('node:timers/promises');

const DELAY_MS_MAX = 10000;
const VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];
const rulesPath = process.argv[2].replace('--policy=', '');

function readRules() {
  const lines = fs.readFileSync(rulesPath, 'utf8').split(/\r?\n/);
  return Object.fromEntries(lines.map((line) => line.split(': ')));
}

async function gradeAnswer({ answer, delay_ms: delay = 0 }) {
  const rules = readRules();
  if (typeof answer !== 'string') throw new Error('answer must be a string');
  if (!['strict', 'lenient'].includes(rules.mode)) {
    throw new Error('the rules need `mode: strict` or `mode: lenient`');
  }
  if (!Number.isInteger(delay) || delay < 0 || delay > DELAY_MS_MAX) {
    throw new Error(`delay_ms must be from 0 to ${DELAY_MS_MAX}`);
  }
  await sleep(delay);
  const isNear = Math.abs(answer - rules.value) <= rules.tolerance;
  const accepted = rules.mode === 'strict' ? answer === rules.answer : isNear;
  return { verdict: accepted ? 'accepted' : 'rejected', mode: rules.mode };
}

const tools = [
  {
    name: 'grade_answer',
    description: 'Grade an answer. delay_ms makes the grader wait first.',
    inputSchema: {
      type: 'object',
      required: ['answer'],
      properties: {
        answer: { type: 'string' },
        delay_ms: { type: 'integer', minimum: 0, maximum: DELAY_MS_MAX },
      },
    },
    annotations: { readOnlyHint: true },
    run: gradeAnswer,
  },
  {
    name: 'describe_policy',
    description: 'Say how answers are graded.',
    inputSchema: { type: 'object', properties: {} },
    annotations: { readOnlyHint: true },
    run: async () => ({ mode: readRules().mode }),
  },
];

async function callTool(params) {
  const tool = tools.find(({ name }) => name === params.name);
  if (!tool) return { error: { code: -32602, message: 'Unknown tool' } };
  const body = await tool.run(params.arguments ?? {}).then(
    (answer) => ({ ...answer, ok: true }),
    (error) => ({ error: error.message, ok: false }),
  );
  const content = [{ type: 'text', text: JSON.stringify(body) }];
  return { result: { content, structuredContent: body, isError: !body.ok } };
}

function initialize({ protocolVersion }) {
  return {
    protocolVersion: VERSIONS.includes(protocolVersion) ? protocolVersion : VERSIONS[0],
    capabilities: { tools: {} },
    serverInfo: { name: 'grader', version: '1.0.0' },
  };
}

async function answer({ method, params = {} }) {
  if (method === 'initialize') return { result: initialize(params) };
  if (method === 'ping') return { result: {} };
  if (method === 'tools/list') return { result: { tools } };
  if (method === 'tools/call') return callTool(params);
  return { error: { code: -32601, message: 'Method not found' } };
}

readline.createInterface({ input: process.stdin }).on('line', async (line) => {
  const request = JSON.parse(line);
  if (request.id === undefined || request.method === undefined) return;
  console.log(JSON.stringify({ jsonrpc: '2.0', id: request.id, ...(await answer(request)) }));
});
