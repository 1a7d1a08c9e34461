/** What a user gets: this working tree, installed in an empty project outside it. */
import { mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root } from './machine.js';
import { run } from './setup.js';

function install(project, source) {
  writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }');
  run(
    'npm',
    ['install', '--loglevel=error', '--prefer-offline', '--no-audit', '--no-fund', source],
    project,
  );
  return project;
}

/** Packing builds it. The file stays in the project, as `tautline.tgz`. */
export function installPacked(project) {
  mkdirSync(project);
  run('npm', ['pack', '--silent', '--pack-destination', project]);
  renameSync(join(project, readdirSync(project)[0]), join(project, 'tautline.tgz'));
  return install(project, './tautline.tgz');
}

/** From a repository made for the purpose, so that changes not yet committed are tested too. */
export function installFromGit(project) {
  const repository = `${project}.git`;
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@localhost'];
  const git = (...args) =>
    run('git', [...identity, '--git-dir', repository, '--work-tree', root, ...args]);
  run('git', ['init', '--quiet', '--bare', repository]);
  git('add', '--all');
  git('commit', '--quiet', '--no-verify', '--no-gpg-sign', '--message', 'Snapshot');
  mkdirSync(project);
  writeFileSync(join(project, '.npmrc'), 'allow-git=root\n');
  return install(project, `git+${pathToFileURL(repository)}`);
}
