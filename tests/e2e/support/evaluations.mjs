// Small projects with an evaluation, around a server that costs almost nothing to start.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { World } from './world.mjs';

// Each tool is the script tools/NAME, and answers with what that prints. The request is in $line.
export const shellServer = String.raw`#!/bin/bash
reply() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
[ ! -f start ] || . ./start
while read -r line; do
  [[ $line =~ \"id\":([0-9]+) ]] || continue
  id=@{BASH_REMATCH[1]}
  if [[ $line == *'"initialize"'* ]]; then
    info='"serverInfo":{"name":"shell","version":"1"}'
    reply '{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},'"$info}"
  elif [[ $line == *'"tools/list"'* ]]; then
    list=
    schema='{"type":"object","properties":{"n":{"type":"integer"}}}'
    for tool in tools/*; do list+=",{\"name\":\"@{tool#*/}\",\"inputSchema\":$schema}"; done
    reply "{\"tools\":[@{list#,}]}"
  elif [[ $line =~ \"name\":\"([a-z]+)\" ]]; then
    . "./tools/@{BASH_REMATCH[1]}" >/tmp/said 2>/dev/null </dev/null
    said=$(</tmp/said)
    reply "{\"content\":[{\"type\":\"text\",\"text\":\"@{said//\"/\\\"}\"}]}"
  fi
done
`.replaceAll('@{', '${');

export const says = (step, text, id = step) => ({
  id,
  at: `/interactions/${step}/response-text`,
  equals: text,
});

export const mutant = (id, file, find, replace) => ({ id, file, find, replace });

export class Project extends World {
  // `tools` maps names to scripts. The plan calls each once.
  constructor(t, tools, evaluation = {}, policy = {}) {
    super(t);
    this.write('server.sh', shellServer, 0o755);
    for (const [name, script] of Object.entries(tools)) this.write(`tools/${name}`, `${script}\n`);
    this.server = { interfaceId: 'shell', target: './server.sh', tools: ['*'], ...policy };
    this.evaluation = {
      registry: [this.server],
      plan: Object.keys(tools).map((tool) => ({ stepId: tool, tool })),
      trials: 1,
    };
    this.amend(evaluation);
  }

  amend(changes, file = 'evaluation.json') {
    this.write(file, Object.assign(this.evaluation, changes));
  }

  async expect(status, args, options) {
    const result = await this.bellglass(args, options);
    assert.equal(result.status, status, result.stdout + result.stderr);
    return result;
  }

  // Runs `eval`, and gives its score with the run's manifest and what was said on stderr.
  async evaluate(flags = [], { status = 0, ...options } = {}) {
    const { stdout, stderr } = await this.expect(status, ['eval', '--json', ...flags], options);
    const score = JSON.parse(stdout);
    const manifest = JSON.parse(fs.readFileSync(path.join(score.run, 'manifest.json')));
    const states = Object.fromEntries(score.probes.map(({ id, state }) => [id, state]));
    const arm = (id) => manifest.arms.find((each) => each.id === id);

    // What each step of an arm's first trial answered, from the traces.
    const answers = (id = 'clean') => {
      const [trial] = arm(id).trials;
      const traces = trial.traces.map(({ file }) => this.records(path.join(score.run, file)));
      const text = ({ trace, seq }) =>
        traces[trace].find((record) => record.request === seq)?.msg.result?.content[0].text;
      return Object.fromEntries(trial.steps.map((step) => [step.stepId, text(step)]));
    };
    return { ...score, manifest, stderr, states, arm, answers };
  }

  runs() {
    return fs.existsSync(this.path('runs')) ? fs.readdirSync(this.path('runs')) : [];
  }
}
