// The page in Chromium, beside Rancher's own dashboard on the same test bed.
import assert from 'node:assert';
import { cpSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { stringify } from 'yaml';
import { SITE, serveSite } from '../support/site.js';
import { keystrokes, medians, reached } from './browser.js';
import { STOCK, stockList, withRancher } from './dashboard.js';
import { keystrokesInList, lists } from './list.js';
import { estate, row, word } from './measure.js';

/** How many clusters each test bed has. The first needs three, so that it has `shop-us`. */
const COUNTS = (process.env.BENCH_LISTS ?? '3,200,2000').split(',').map(Number);

export async function page(folder) {
  cpSync(SITE, `${folder}/site`, { recursive: true });
  let bytes = 0;
  for (const name of readdirSync(`${folder}/site`, { recursive: true }).filter((name) => /\.\w+$/.test(name))) {
    const packed = gzipSync(readFileSync(`${folder}/site/${name}`));
    writeFileSync(`${folder}/site/${name}.gz`, packed);
    bytes += packed.length;
  }
  const site = await serveSite(`${folder}/site`, { gzip: true });
  try {
    for (const count of COUNTS) {
      await withRancher(folder, count, async (rancher, launch) => {
        if (count === COUNTS[0]) {
          await coldLoads(launch, site.url, rancher, bytes);
          await costToDashboard(await launch(), rancher);
          await keystrokesInWizard(await launch(), site.url);
          await keystrokesInList(await launch(), rancher);
        }
        await lists(await launch(), rancher, count);
      });
    }
  } finally {
    site.stop();
  }
}

async function coldLoads(launch, url, rancher, bytes) {
  const load = async (address, mark) => {
    const context = await launch();
    const page = await context.newPage();
    // A browser that is still starting would take the processor from the page.
    await page.waitForTimeout(2000);
    const devtools = await context.newCDPSession(page);
    let received = 0;
    devtools.on('Network.loadingFinished', ({ encodedDataLength }) => (received += encodedDataLength));
    await devtools.send('Network.enable');
    await devtools.send('Network.emulateNetworkConditions', { offline: false, latency: 40, downloadThroughput: 10e6 / 8, uploadThroughput: 10e6 / 8 });
    await page.goto(address, { waitUntil: 'commit' });
    return { ms: await reached(page, mark), received };
  };
  const [ours, stock] = [await medians(3, () => load(url, 'question')), await medians(3, () => load(stockList(rancher), 'stockRows'))];
  const peer = `${STOCK} to its cluster list, ${Math.round(stock.received / 1000)} KB`;
  row('Cold load to the first question, 10 Mbit/s and 40 ms', ours.ms, { [peer]: stock.ms }, `${Math.round(bytes / 1000)} KB gzipped`, 5);
}

/** What the installed plugin makes a page of the dashboard download, and how long the dashboard waits for that. */
async function costToDashboard(context, rancher) {
  const page = await context.newPage();
  await page.addInitScript(() => performance.setResourceTimingBufferSize(10_000));
  await page.goto(stockList(rancher));
  await reached(page, 'stockRows');
  const all = await page.evaluate(() => performance.getEntriesByType('resource').map((entry) => entry.toJSON()));
  const files = all.filter(({ name }) => name.includes('/uiplugins/drover/'));
  assert(files.length > 0, 'the dashboard loads the plugin');
  const total = (pattern, key) => files.filter(({ name }) => pattern.test(name)).reduce((sum, file) => sum + file[key], 0);
  const note = `${total(/\.js$/, 'encodedBodySize')} bytes of script, ${total(/\.(bin|wasm)$/, 'encodedBodySize')} of WebAssembly`;
  row(`Cost to a page of ${STOCK} that does not show Drover`, total(/./, 'duration'), {}, note);
}

async function keystrokesInWizard(context, url) {
  for (const count of [1, 5000]) {
    const page = await context.newPage();
    await page.goto(url);
    await page.getByLabel('Open file').setInputFiles({ name: 'clusters.yaml', mimeType: 'text/yaml', buffer: Buffer.from(stringify(estate(count).file)) });
    await page.getByLabel('Import command').fill(word('token', 54));
    const values = Array.from({ length: 100 }, (_, index) => 'a'.repeat(index + 1));
    const time = await keystrokes(page.getByLabel('Value', { exact: true }), page.getByRole('group', { name: 'File content' }), values);
    row(`Keystroke to preview, file of ${count}, 95th percentile`, time, { 'one frame': 16 }, '', 1);
    await page.evaluate(() => localStorage.clear());
    await page.close();
  }
}
