// Prints one table of Drover's timings beside its peers'. Every run draws its inputs from a fresh seed.
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { apply } from './apply.js';
import { check } from './check.js';
import { SEED } from './measure.js';
import { page } from './page.js';
import { render } from './render.js';

const parts = { render, check, apply, page };
const folder = mkdtempSync(`${tmpdir()}/drover-bench-`);
console.log(`Seed ${SEED}, ${cpus().length} × ${cpus()[0].model}\n\n| Work | Drover | Peers |\n|---|---|---|`);
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) {
    await parts[name](folder);
  }
} finally {
  rmSync(folder, { recursive: true });
}
