// Runtimes as version managers lay them out, made from the system's inside a test's home.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

export const systemPython = fs.realpathSync('/usr/bin/python3');
const pythonName = path.basename(systemPython);
export const userSite = `.local/lib/${pythonName}/site-packages`;

export const inHome = (world, name) => path.join(world.home, name);
export const onPath = (world, ...folders) => ({ PATH: [...folders, world.env.PATH].join(':') });

export function link(target, place) {
  fs.mkdirSync(path.dirname(place), { recursive: true });
  fs.symlinkSync(target, place);
  return place;
}

export function copy(source, place) {
  fs.cpSync(source, place, { recursive: true, dereference: true, preserveTimestamps: true });
  return place;
}

export function installNode(prefix) {
  fs.mkdirSync(path.join(prefix, 'lib/node_modules'), { recursive: true });
  return copy(process.execPath, path.join(prefix, 'bin/node'));
}

// It finds its library beside itself, so `sys.prefix` shows which installation ran.
export function installPython(prefix) {
  const ask = 'import os; print(os.path.dirname(os.__file__))';
  const library = execFileSync(systemPython, ['-c', ask]).toString().trim();
  for (const part of ['os.py', 'encodings', 'lib-dynload']) {
    copy(path.join(library, part), path.join(prefix, 'lib', pythonName, part));
  }
  for (const name of fs.readdirSync(library).filter((name) => name.endsWith('.py'))) {
    copy(path.join(library, name), path.join(prefix, 'lib', pythonName, name));
  }
  copy(systemPython, path.join(prefix, 'bin', pythonName));
  link(pythonName, path.join(prefix, 'bin/python'));
  return link(pythonName, path.join(prefix, 'bin/python3'));
}

// A venv of the system's Python that holds the module `greeting`, and a script for it.
export function makeVenv(world, folder, ...flags) {
  execFileSync(systemPython, ['-m', 'venv', '--without-pip', ...flags, folder]);
  world.write(`${folder}/lib/${pythonName}/site-packages/greeting.py`, 'print("hello")');
  world.write(`${folder}/bin/greet`, `#!${folder}/bin/python\nimport greeting`, 0o755);
  return folder;
}

// Runs `bellglass exec`, expects success, and gives what the command printed.
export async function output(world, args, options) {
  const { status, stdout, stderr } = await world.bellglass(['exec', ...args], options);
  assert.equal(status, 0, stdout + stderr);
  return stdout.trim();
}

// What the latest run was granted unasked in the home, relative to it.
export function grantsInHome(world) {
  const { grants } = world.records()[0];
  for (const grant of grants) assert.ok(grant.why && grant.access === 'read', grant.path);
  return grants
    .filter((grant) => `${grant.path}/`.startsWith(`${world.root}/`))
    .map((grant) => path.relative(world.home, grant.path))
    .sort();
}

export function git(world, folder, ...args) {
  return execFileSync('git', args, { cwd: folder, env: world.env }).toString().trim();
}

// Makes the project a repository with one commit, and gives the user a name.
export function makeRepository(world) {
  world.write('../.gitconfig', '[user]\n\tname = Ada Test\n\temail = ada@home.test\n');
  world.write('a.txt', 'one\n');
  git(world, world.project, 'init', '-q', '-b', 'main');
  git(world, world.project, 'add', '.');
  git(world, world.project, 'commit', '-q', '-m', 'First');
}
