// The page in Chromium: a cold load over a slow link, and the time from a keystroke to the updated preview.
import { cpSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { chromium } from '@playwright/test';
import { stringify } from 'yaml';
import { SITE, serveSite } from '../support/site.js';
import { estate, percentile, row, word } from './measure.js';

export async function page(folder) {
  cpSync(SITE, `${folder}/site`, { recursive: true });
  let bytes = 0;
  for (const name of readdirSync(`${folder}/site`, { recursive: true }).filter((name) => /\.\w+$/.test(name))) {
    const packed = gzipSync(readFileSync(`${folder}/site/${name}`));
    writeFileSync(`${folder}/site/${name}.gz`, packed);
    bytes += packed.length;
  }
  const site = await serveSite(`${folder}/site`, { gzip: true });
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
  try {
    const loads = [];
    while (loads.length < 5) loads.push(await coldLoad(browser, site.url));
    row('Cold load to the first question, 10 Mbit/s and 40 ms', percentile(loads, 0.5), {}, `${Math.round(bytes / 1000)} KB gzipped`);
    for (const count of [1, 5000]) {
      row(`Keystroke to preview, file of ${count}, 95th percentile`, await keystrokes(browser, site.url, count), { 'one frame': 16 });
    }
  } finally {
    await browser.close();
    site.stop();
  }
}

async function coldLoad(browser, url) {
  const page = await browser.newPage();
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Network.enable');
  await devtools.send('Network.emulateNetworkConditions', { offline: false, latency: 40, downloadThroughput: 10e6 / 8, uploadThroughput: 10e6 / 8 });
  await page.addInitScript(() => {
    const watch = (resolve) => new MutationObserver(() => document.querySelector('input[type=radio]') && resolve(performance.now()));
    window.ready = new Promise((resolve) => watch(resolve).observe(document, { childList: true, subtree: true }));
  });
  await page.goto(url);
  const elapsed = await page.evaluate(() => window.ready);
  await page.close();
  return elapsed;
}

async function keystrokes(browser, url, count) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  await page.goto(url);
  await page.getByLabel('Open file').setInputFiles({ name: 'clusters.yaml', mimeType: 'text/yaml', buffer: Buffer.from(stringify(estate(count).file)) });
  await page.getByLabel('Import command').fill(word('token', 54));
  const preview = await page.getByRole('group', { name: 'File content' }).elementHandle();
  const times = await page.getByLabel('Value', { exact: true }).evaluate(async (input, preview) => {
    const times = [];
    while (times.length < 100) {
      await new Promise((resolve) => setTimeout(resolve, 60));
      const start = performance.now();
      const drawn = new Promise((resolve) => new MutationObserver(resolve).observe(preview, { characterData: true, childList: true, subtree: true }));
      input.value += 'a';
      input.dispatchEvent(new Event('input', { bubbles: true }));
      await drawn;
      preview.getBoundingClientRect();
      times.push(performance.now() - start);
    }
    return times;
  }, preview);
  await page.close();
  return percentile(times, 0.95);
}
