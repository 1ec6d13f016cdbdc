// The cluster list beside the dashboard's: first rows, all rows, memory and keystrokes.
import assert from 'node:assert';
import { multiply } from '../support/multiply.js';
import { serve } from '../support/serve.js';
import { keystrokes, medians, megabytes, reached } from './browser.js';
import { STOCK, STOCK_LIST, stockList, stopPaging } from './dashboard.js';
import { DROVER, counted, row, word } from './measure.js';

const TRIES = 3;
const PLUGIN_LIST = '/c/_/manager/drover?at=/clusters';
/** A page of Cluster Management that lists no clusters. */
const ELSEWHERE = '/c/_/manager/cloudCredential';

/** Each list is opened once to fill the browser's cache, and then timed from a reload. */
export async function lists(context, rancher, count) {
  const served = await context.newPage();
  await serve(served, rancher, rancher.adminToken, DROVER);
  await reached(served, 'droverAll');
  const ours = await medians(TRIES, async () => {
    await served.reload({ waitUntil: 'commit' });
    return { first: await reached(served, 'droverRows'), all: await reached(served, 'droverAll') };
  });
  await served.getByText(`Showing ${count} of ${count}.`).waitFor();
  const memory = await megabytes(served);
  await served.close();

  const page = await context.newPage();
  await page.goto(stockList(rancher));
  await reached(page, 'stockRows');
  const paged = await stock(page);
  const leafed = paged.first + (await leafThrough(page, count));
  const [plugin, builtIn] = [await within(page, rancher, PLUGIN_LIST, 'droverRows'), await within(page, rancher, STOCK_LIST, 'stockRows')];
  await stopPaging(rancher);
  await page.goto(stockList(rancher));
  const whole = await stock(page);
  assert(count <= 100 || (await page.locator('.paging').innerText()).includes(`of ${count}`), 'the dashboard has all rows');

  const [clusters, target] = [counted(count, 'cluster'), count >= 2000 ? 5 : undefined];
  const [pagedName, wholeName] = [`${STOCK}, in pages`, 'the same, unpaged'];
  const share = (peer) => `${Math.round(peer.memory)} MB (${(peer.memory / memory).toFixed(1)}×)`;
  const note = `${memory.toFixed(1)} MB of memory, against ${share(paged)} in pages and ${share(whole)} unpaged`;
  row(`First rows of ${clusters}`, ours.first, { [pagedName]: paged.first, [wholeName]: whole.first }, '', target);
  row(`All rows of ${clusters}`, ours.all, { [pagedName]: leafed, [wholeName]: whole.first }, note, target);
  row(`First rows of ${clusters}, from another page of the dashboard`, plugin, { [pagedName]: builtIn });
}

/** The test bed's answers are multiplied in the browser, since starting 5,000 clusters takes minutes. */
export async function keystrokesInList(context, rancher) {
  const page = await context.newPage();
  await multiply(page, 5000);
  await serve(page, rancher, rancher.adminToken, DROVER);
  await page.getByText('Showing 5000 of 5000.').waitFor();
  // Each round types a name's end and rubs it out, and every key changes the rows.
  const round = (_, index) => {
    const name = `-${1000 + (parseInt(word(`name ${index}`, 4), 16) % 4000)}`;
    return [2, 3, 4, 5, 4, 3, 2, 0].map((length) => name.slice(0, length));
  };
  const time = await keystrokes(page.getByLabel('Search'), page.locator('.estate'), Array.from({ length: 13 }, round).flat());
  row('Keystroke to filtered list, 5,000 clusters, 95th percentile', time, { 'one frame': 16 }, 'copies of one cluster, made in the browser', 1);
  await page.close();
}

async function stock(page) {
  const { first } = await medians(TRIES, async () => {
    await page.reload({ waitUntil: 'commit' });
    return { first: await reached(page, 'stockRows') };
  });
  return { first, memory: await megabytes(page) };
}

/** The time to press Next up to the last page, each time as soon as the rows have changed. */
function leafThrough(page, count) {
  return page.evaluate(async (presses) => {
    const [start, firstRow] = [performance.now(), () => document.querySelector('tr.main-row a')?.textContent];
    for (let press = 0; press < presses; press++) {
      const before = firstRow();
      document.querySelector('[data-testid=pagination-next]').click();
      while ([before, undefined].includes(firstRow())) await new Promise(requestAnimationFrame);
    }
    return performance.now() - start;
  }, Math.ceil(count / 100) - 1);
}

/** The time from choosing `path` in the running dashboard to `mark`. The first of the tries fills the cache. */
async function within(page, rancher, path, mark) {
  const { time } = await medians(TRIES, async () => {
    await page.goto(`${rancher.url}/dashboard${ELSEWHERE}`);
    await page.getByRole('heading', { name: 'Cloud Credentials' }).waitFor();
    const start = await page.evaluate((path) => {
      window.marks = {};
      document.querySelector('#app').__vue_app__.config.globalProperties.$router.push(path);
      return performance.now();
    }, path);
    return { time: (await reached(page, mark)) - start };
  });
  return time;
}
