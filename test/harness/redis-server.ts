/** Chooses the program that the tests start as `redis-server`. */
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { onPath } from './machine.js';

/** A PATH on which `redis-server` is `program`, by way of a script in `folder`. */
export function pathWithRedisServer(program, folder) {
  const path = onPath(program);
  if (!path) throw new Error(`${program} is not installed.`);
  writeFileSync(join(folder, 'redis-server'), `#!/bin/sh\nexec "${path}" "$@"\n`, { mode: 0o755 });
  return folder + delimiter + process.env.PATH;
}
