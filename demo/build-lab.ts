/** `npm run build:lab [-- FOLDER]`: writes the lab as static files. */
import { join, resolve } from 'node:path';
import { bundleLab, inDemo } from './bundle.js';

const folder = resolve(process.argv[2] ?? inDemo('lab/dist'));
try {
  await bundleLab(folder);
  console.log(`Open ${join(folder, 'index.html')}, or copy its folder to any static host.`);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
