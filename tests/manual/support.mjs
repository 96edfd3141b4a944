// The build under test, which BUILD names.
import { execFileSync, spawnSync } from 'node:child_process';
import path from 'node:path';

export const build = path.resolve(process.env.BUILD ?? 'build');
export const bellglass = path.join(build, 'bellglass');

const overview = execFileSync(bellglass, ['--help'], { encoding: 'utf8' });
export const commands = [...overview.matchAll(/^ {2}([a-z]+) {2}/gm)].map(([, name]) => name);

// A reason to skip, or false.
export const lacks = (program) =>
  spawnSync(program, ['--version']).error ? `no ${program}: make test-manual installs it` : false;
