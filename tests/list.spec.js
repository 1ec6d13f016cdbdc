// The cluster list, through `drover serve` and the stand-in.
import { copy, multiply } from './support/multiply.js';
import { expect, expectAccessible, field, press, test } from './support/page.js';
import { serve } from './support/serve.js';
import { startTestbed } from './support/testbed.js';

const names = (page) => page.getByRole('rowheader').getByRole('button');
const name = (page, text) => page.getByRole('button', { name: text, exact: true });
const count = (page) => page.getByRole('status').filter({ hasText: /Showing|None of/ });
const scroller = (page) => page.getByRole('group', { name: 'Clusters' });

let testbed;
test.beforeAll(async () => {
  testbed = await startTestbed('--downstream', 'false');
});
test.afterAll(() => testbed.stop());

test('searches, selects and sorts, and keeps all that in one entry of the history', async ({ page }) => {
  const { url } = await serve(page, testbed, testbed.adminToken);
  await expect(page.getByRole('row', { name: 'shop-eu' })).toContainText(/Active\s*Imported.*v1\.\d+.*v2\.15\.0\s*Tolerations\s*Applied/);
  const entries = await page.evaluate(() => history.length);
  await page.getByRole('heading', { name: 'Clusters' }).evaluate((heading) => (heading.isOld = true));
  await field(page, 'Search').pressSequentially('SH', { delay: 300 });
  await expect(page).toHaveURL(/#\/clusters\?search=SH$/);
  await expect(field(page, 'Search')).toBeFocused();
  await page.keyboard.type('op');
  await expect(names(page)).toHaveText(['shop-eu', 'shop-us']);
  await field(page, 'Search').fill('imported');

  await field(page, 'Label selector').fill('tier=store');
  await expect(names(page)).toHaveText(['shop-eu', 'shop-us', 'store-k3s']);
  await field(page, 'Label selector').fill('tier=store,env in (prod');
  await expect(field(page, 'Label selector')).toHaveAccessibleDescription(/not in use yet.*env in \(prod/);
  await expect(names(page)).toHaveCount(3);
  await expect(name(page, 'Change agents…')).toBeDisabled();
  await expectAccessible(page);
  await page.keyboard.type(')');

  await press(page, 'Name');
  await expect(page.locator('[aria-sort]')).toHaveAttribute('aria-sort', 'descending');
  await expect(name(page, 'Name')).toBeFocused();
  expect(await page.evaluate(() => [history.length, document.querySelector('h1').isOld])).toEqual([entries, true]);
  const open = async () => {
    await press(page, 'shop-us');
    await page.getByRole('heading', { name: 'shop-us' }).waitFor();
    await page.goBack();
  };
  const byMenu = async () => {
    await press(page, 'shop-us');
    await page.getByRole('heading', { name: 'shop-us' }).waitFor();
    await press(page, 'Clusters');
  };
  const reset = async () => {
    await press(page, 'Clusters');
    await expect(names(page)).toHaveCount(14);
    await page.goBack();
  };
  for (const leave of [() => page.reload(), open, byMenu, reset]) {
    await leave();
    await expect(names(page)).toHaveText(['store-k3s', 'shop-us', 'shop-eu']);
    await expect(field(page, 'Label selector')).toHaveValue('tier=store,env in (prod)');
    await expect(field(page, 'Search')).toHaveValue('imported');
  }

  await page.goto(`${url}#/clusters?ids=c-shpus,c-eks01`);
  await expect(names(page)).toHaveText(['payments', 'shop-us']);
  await field(page, 'Search').fill('<b>none');
  await expect(count(page)).toHaveText('None of 14 matches.');
  await expect(name(page, 'Change agents…')).toBeDisabled();
  await press(page, 'Show all');
  await expect(names(page)).toHaveCount(14);
});

test('counts what needs attention, live, and each count is a filter', async ({ page }) => {
  await serve(page, testbed, testbed.adminToken);
  const reasons = page.getByRole('group', { name: 'Needs attention' }).getByRole('button');
  await expect(reasons).toHaveText(['2 need attention', '1 disconnected', '1 never connected']);
  await press(page, '1 disconnected');
  await expect(names(page)).toHaveText(['old-lab']);
  await testbed.control('clusters/c-k3s01/disconnect');
  await expect(names(page)).toHaveText(['old-lab', 'store-k3s']);
  await expect(name(page, '2 disconnected')).toBeFocused();
  await page.reload();
  await expect(name(page, '2 disconnected')).toHaveAttribute('aria-pressed', 'true');
  await expectAccessible(page);
  await name(page, 'store-k3s').focus();
  await testbed.control('clusters/c-k3s01/connect');
  await expect(names(page)).toHaveText(['old-lab']);
  await expect(scroller(page)).toBeFocused();
});

test('hands the selector, or else the clusters shown, to the profiles', async ({ page }) => {
  await serve(page, testbed, testbed.adminToken);
  for (const [search, expected] of [['', /selector: tier=store/], ['shop', /clusters:\s+- c-shpeu\s+- c-shpus\s+(?!- c-)/]]) {
    await field(page, 'Label selector').fill('tier=store');
    await field(page, 'Search').fill(search);
    await press(page, 'Change agents…');
    await expect(page).toHaveURL(/#\/profiles$/);
    await expect.poll(() => page.evaluate(() => Object.values(localStorage).join())).toMatch(expected);
    await page.goBack();
  }
});

test('shows the first of 2,000 rows early, draws few, and reaches all by keyboard', async ({ page }) => {
  const { promise, resolve } = Promise.withResolvers();
  await multiply(page, 2000, promise);
  await serve(page, testbed, testbed.adminToken);
  await expect(count(page)).toHaveText('Showing 50 so far. More are coming…');
  await expect(page.getByRole('row').nth(1)).toContainText(/site-1.*Active\s*….*…\s*…/);
  await expect(name(page, 'Change agents…')).toBeDisabled();
  await name(page, 'site-2').focus();
  resolve();
  await expect(page.getByRole('table')).toHaveAttribute('aria-rowcount', '2001');
  await expect(page.getByRole('row').nth(1)).toContainText('Applied');

  for (const width of [1360, 360]) {
    await page.setViewportSize({ width, height: 800 });
    for (const [key, number] of [['ArrowDown', 3], ['End', 2000], ['Shift+Tab', 1999], ['Home', 1], ['Tab', 2]]) {
      await page.keyboard.press(key);
      await expect(name(page, `site-${number}`)).toBeFocused();
      await expect(name(page, `site-${number}`)).toBeInViewport();
      await expect(page.getByRole('row').filter({ has: name(page, `site-${number}`) })).toHaveAttribute('aria-rowindex', `${number + 1}`);
      expect(await names(page).count()).toBeLessThan(40);
    }
    expect(await scroller(page).evaluate((box) => [box, document.documentElement].map((node) => node.scrollWidth - node.clientWidth))).toEqual([0, 0]);
    await expectAccessible(page);
  }
  for (let presses = 0; presses < 50; presses++) await page.keyboard.press('Tab');
  await expect(name(page, 'site-52')).toBeFocused();
});

test('thousands of events move neither the focus nor the rows in view', async ({ page }) => {
  const socket = Promise.withResolvers();
  await page.routeWebSocket(/subscribe/, socket.resolve);
  await multiply(page, 2000);
  await serve(page, testbed, testbed.adminToken);
  await expect(count(page)).toHaveText('Showing 2000 of 2000.');
  await scroller(page).evaluate((box) => box.scrollTo(0, box.scrollHeight / 2));
  const focused = await name(page, 'site-1005').elementHandle();
  await focused.focus();
  const place = await focused.boundingBox();

  const sample = await testbed.get('/v1/management.cattle.io.clusters/c-shpus');
  sample.spec.agentEnvVars = [{ name: 'SITE', value: 'new' }];
  const events = await socket.promise;
  for (let number = 1; number <= 2000; number++) {
    events.send(JSON.stringify({ name: number <= 100 ? 'resource.remove' : 'resource.change', data: copy(sample, number) }));
  }
  await expect(name(page, '1900 with settings pending')).toBeVisible();
  await expect(page.getByRole('row', { name: 'site-1005' })).toContainText(/Variables\s*Pending/);
  expect(await focused.boundingBox()).toEqual(place);
  await scroller(page).evaluate((box) => box.scrollTo(0, 0));
  await expect(name(page, 'site-101')).toBeInViewport();
  expect(await focused.evaluate((button) => button === document.activeElement && button.textContent)).toBe('site-1005');
});
