// Types a line and a tab into each real shell, on a terminal, and reads what the line has become.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describe, test } from 'node:test';
import { bellglass, build, commands, lacks } from './support.mjs';

const scripts = path.resolve('contrib/completions');
const library = '/usr/share/bash-completion/bash_completion';

// What is typed after "bellglass ", and what a tab makes of it.
const cases = [
  ['prefl', 'preflight'],
  ['--vers', '--version'],
  ['help doc', 'help doctor'],
  ['run --allow-to', 'run --allow-tool'],
  ['audit --allow-ho', 'audit --allow-host'],
  ['run --tracer se', 'run --tracer seccomp'],
  ['run --tracer=se', 'run --tracer=seccomp'],
  ['run --env A=b --allow-host a.test:1 --deco', 'run --env A=b --allow-host a.test:1 --decoys'],
  ['run --limit disk', 'run --limit diskMiB='],
  ['run --policy files', 'run --policy filesystem'],
  ['run --policy=not', 'run --policy=notes.json'],
  ['run --allow-tool not', 'run --allow-tool not'],
  ['run --workspace no', 'run --workspace nook/'],
  ['run --read two', 'run --read two\\ words.txt'],
  ['run --quiet -- bellglass-sup', 'run --quiet -- bellglass-supervisor'],
  ['exec -- cat not', 'exec -- cat notes.json'],
  ['policy le', 'policy learn'],
  ['policy check mem', 'policy check memory'],
  ['policy pin mem', 'policy pin mem'],
  ['show --tool x lat', 'show --tool x latest'],
  ['show latest not', 'show latest not'],
  ['report -o not', 'report -o notes.json'],
  ['score --fail-on cr', 'score --fail-on critical'],
  ['eval --strict ', 'eval --strict nook/'],
];

// Each binds Ctrl-T to append the line to the file `lines`, and to empty it.
const bash = `bind -x '"\\C-t": echo "$READLINE_LINE" >>~/lines; READLINE_LINE='
. ${scripts}/bellglass.bash`;
const shells = {
  bash: { file: '.bashrc', setup: bash, command: 'bash' },
  'bash with bash-completion': {
    file: '.bashrc',
    setup: `. ${library}\n${bash}`,
    command: 'bash',
    skip: !fs.existsSync(library) && 'no bash-completion: make test-manual installs it',
  },
  zsh: {
    file: '.zshrc',
    setup: `fpath=(${scripts} $fpath); autoload compinit; compinit -u -D
note() { print -r -- $BUFFER >>~/lines; BUFFER= }; zle -N note; bindkey -e '^T' note`,
    command: 'zsh -d',
    skip: lacks('zsh'),
  },
  fish: {
    file: '.config/fish/config.fish',
    setup: `source ${scripts}/bellglass.fish; set fish_autosuggestion_enabled 0
bind \\ct 'commandline >>~/lines; commandline ""'`,
    command: 'fish',
    skip: lacks('fish'),
  },
};

function makeHome(t, { file, setup }) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'bellglass-shell-'));
  t.after(() => fs.rmSync(home, { recursive: true }));
  // Without the last folder, fish would start to read every man page.
  for (const folder of ['work/nook', '.config/fish', '.local/share/fish/generated_completions']) {
    fs.mkdirSync(path.join(home, folder), { recursive: true });
  }
  for (const name of ['notes.json', 'two words.txt']) fs.writeFileSync(`${home}/work/${name}`, '');
  fs.writeFileSync(path.join(home, file), `${setup}\n`);
  return home;
}

async function type(t, shell, keys) {
  const HOME = makeHome(t, shell);
  const terminal = spawn('script', ['-qc', shell.command, '/dev/null'], {
    cwd: path.join(HOME, 'work'),
    env: { HOME, PATH: `${build}:${process.env.PATH}`, TERM: 'xterm', SHELL: '/bin/sh' },
    timeout: 60000,
  });
  await once(terminal.stdout, 'data');
  terminal.stdout.resume();
  terminal.stdin.write(`${keys}exit\r`);
  await once(terminal, 'close');
  return fs.readFileSync(path.join(HOME, 'lines'), 'utf8').trimEnd().split(/ *\n/);
}

describe('a tab completes the line', { concurrency: true }, () => {
  for (const [name, shell] of Object.entries(shells)) {
    test(name, { skip: shell.skip }, async (t) => {
      const keys = cases.map(([typed]) => `bellglass ${typed}\t\x14`).join('');
      assert.deepEqual(await type(t, shell, keys), cases.map(([, line]) => `bellglass ${line}`));
    });
  }
});

test('every command offers the flags of its help', () => {
  const ask = (...words) => execFileSync(bellglass, words, { encoding: 'utf8' });
  for (const command of commands) {
    const options = ask(command, '--help').match(/^Options:[^]*^Example:/m)[0];
    const offered = ask('--complete', command, '-').match(/^--[a-z-]+/gm);
    assert.deepEqual(new Set(offered), new Set(options.match(/--[a-z][a-z-]*/g)), command);
  }
});
