// Runs `drover serve` on a test bed.
import { spawn } from 'node:child_process';
import { SITE } from './site.js';
import { firstLine } from './testbed.js';

/** Opens the page as the user of `token`. */
export async function serve(page, testbed, token, program = 'target/debug/drover') {
  const env = { ...process.env, RANCHER_URL: testbed.url, RANCHER_TOKEN: token };
  const child = spawn(program, ['serve', '--site', SITE, '--ca-file', testbed.caFile], { env, stdio: ['ignore', 'pipe', 'pipe'] });
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  page.on('close', () => child.kill());
  const link = await firstLine(child, child.stdout);
  await page.goto(link);
  await page.getByRole('heading', { name: 'Clusters' }).waitFor();
  return { url: new URL('/', link).href, log: () => log };
}
