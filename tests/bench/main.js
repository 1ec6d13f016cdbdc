// Prints one table of Drover's timings beside its peers', and writes its numbers to `target/bench.json`.
// Every run draws its inputs from a fresh seed.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { apply } from './apply.js';
import { check, doctor } from './check.js';
import { bulkImport } from './import.js';
import { SEED, rows } from './measure.js';
import { page } from './page.js';
import { exports, render, validate } from './render.js';

const parts = { validate, render, exports, check, doctor, apply, import: bulkImport, page };
const folder = mkdtempSync(`${tmpdir()}/drover-bench-`);
const machine = `${cpus().length} × ${cpus()[0].model}`;
console.log(`Seed ${SEED}, ${machine}\n\n| Work | Drover | Peers | Target |\n|---|---|---|---|`);
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) {
    await parts[name](folder);
  }
} finally {
  writeFileSync('target/bench.json', JSON.stringify({ seed: SEED, machine, rows }, null, 2));
  rmSync(folder, { recursive: true });
}
