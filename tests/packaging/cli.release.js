// The packaged CLI, outside the checkout.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, press } from '../support/page.js';
import { firstLine } from '../support/testbed.js';
import { importCluster } from './flows.js';
import { run, test } from './support.js';

const CLI = '\\d';

test('the CLI generates a manifest', async ({ unpack }) => {
  const cwd = await unpack(CLI);
  const [file, secrets] = ['clusters', 'secrets'].map((name) => resolve(`tests/golden/import/${name}.yaml`));
  const { stdout } = await run('./drover', ['render', file, '--secrets', secrets], { cwd });
  expect(stdout).toContain('name: cattle-cluster-agent');
});

test('the CLI serves its built-in page, which imports a cluster', async ({ page, rancher, unpack }) => {
  const env = { RANCHER_URL: rancher.url, RANCHER_TOKEN: rancher.adminToken };
  const child = spawn('./drover', ['serve', '--ca-file', rancher.caFile], { cwd: await unpack(CLI), env });
  page.on('close', () => child.kill());
  await page.goto(await firstLine(child, child.stdout));
  await page.getByRole('heading', { name: 'Clusters' }).waitFor();
  await press(page, 'Add a cluster');
  await importCluster(page.locator('#app'), rancher, 'from-the-cli');
});

test("neither the CLI nor its page names the builder's folders", async ({ unpack }) => {
  const program = readFileSync(join(await unpack(CLI), 'drover'));
  expect([process.cwd(), join(homedir(), '.cargo')].filter((folder) => program.includes(folder))).toEqual([]);
});
