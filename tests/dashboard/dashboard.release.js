// The packaged plugin and browser extension in real builds of Rancher's dashboard.
import AxeBuilder from '@axe-core/playwright';
import { test as withExtension } from '../packaging/browser.js';
import { answer, editAgent, expectRolledOut, importCluster, startRollout } from '../packaging/flows.js';
import { expect, field, press } from '../support/page.js';

const LIST = 'c/_/manager/provisioning.cattle.io.cluster';

/** With `DROVER_SCREENSHOTS` set, the newest dashboard gives the manual's pictures. */
async function picture(page, host, name) {
  if (process.env.DROVER_SCREENSHOTS && host.hasImportCard) {
    await expect(page.locator('.drover .waiting')).toHaveCount(0);
    await page.screenshot({ path: `docs/images/${name}.png`, animations: 'disabled' });
  }
}

for (const host of [
  { folder: 'target/dashboard/3.0.0', version: 'v2.10.0', hasImportCard: false },
  { folder: 'target/dashboard/3.0.13', version: 'v2.15.0', hasImportCard: true },
]) {
  const test = withExtension.extend({
    host: [host, { scope: 'worker' }],
    async visit({ page, rancher }, use) {
      await page.request.get(`${rancher.url}/testbed/login/admin`);
      await use((path) => page.goto(`${rancher.url}/dashboard/${path}`));
    },
    // The dashboard gives the tab's title the same test id.
    drover: ({ page }, use) => use(page.locator('div[data-testid=drover]')),
  });
  const row = (page, name) => page.getByRole('row').filter({ hasText: name }).first();

  test.describe(host.folder, () => {
    test('imports a cluster from Cluster Management, and loads nothing before', async ({ page, rancher, visit, drover }) => {
      const files = [];
      page.on('request', (request) => request.url().includes('/plugin/') && files.push(request.url()));
      await visit(LIST);
      await expect(row(page, 'shop-eu')).toBeVisible();
      expect(files).toEqual([expect.stringMatching(/umd\.min\.js$/)]);
      if (host.hasImportCard) {
        await page.getByRole('link', { name: 'Import Existing' }).click();
        const card = page.getByRole('main').getByText('Drover', { exact: true });
        await expect(card).toBeVisible();
        await picture(page, host, 'dashboard-import');
        await card.click();
      } else {
        await page.getByRole('link', { name: 'Drover' }).click();
        await press(drover, 'Add a cluster');
      }
      const id = await importCluster(drover, rancher, 'lab');
      await expect(page).toHaveURL(new RegExp(`manager/drover\\?at=/clusters/${id}$`));
      await page.reload();
      await expect(drover.getByRole('heading', { name: 'lab', exact: true })).toBeVisible();
      await page.goBack();
      await expect(drover.getByRole('navigation', { name: 'Steps' })).toBeVisible();
      expect(files.filter((url) => url.endsWith('.bin'))).toHaveLength(1);
    });

    test('edits an agent on the Agents tab', async ({ page, rancher, visit, drover }) => {
      await visit(`${LIST}/fleet-default/c-shpeu`);
      await expect(drover).toBeAttached();
      await expect(drover).toBeHidden();
      await page.getByRole('tab', { name: 'Agents' }).click();
      await expect(drover.getByRole('heading', { name: 'shop-eu', exact: true })).toBeVisible();
      await expect(drover.getByRole('list', { name: 'Agents' })).toContainText('Applied');
      await picture(page, host, 'dashboard-tab');
      await editAgent(drover, rancher, 'c-shpeu', 'from-the-tab');
      await press(drover, 'Clusters');
      await expect(page).toHaveURL(/manager\/drover\?at=\/clusters$/);
    });

    test('opens from the row action, asks before an edit is lost, and rolls out from the bulk action', async ({ page, rancher, visit, drover }) => {
      await visit(LIST);
      await row(page, 'edge-rke2').getByRole('button').last().click();
      await page.locator('[role=menu], ul.menu').getByText('Edit Agents').click();
      await expect(drover.getByRole('heading', { name: 'edge-rke2', exact: true })).toBeVisible();
      await field(drover, 'CPU request').fill('300m');
      const leave = () => page.locator(`a[href$="${LIST}"]`).last().click();
      expect(await answer(page, leave, false)).toContain('unsaved edits');
      await expect(field(drover, 'CPU request')).toHaveValue('300m');
      await answer(page, leave, true);
      for (const name of ['store-k3s', 'shop-us']) {
        await row(page, name).locator('.checkbox-custom').click();
      }
      await page.getByRole('button', { name: 'Edit Agents' }).click();
      await expect(drover.getByRole('row')).toHaveText([/Name/, /shop-us/, /store-k3s/]);
      await startRollout(drover, 'from-the-bulk-action', 2);
      await expectRolledOut(drover, rancher, 'from-the-bulk-action', ['c-k3s01', 'c-shpus']);
    });

    test("keeps the list's filter in one entry of the dashboard's history", async ({ page, visit, drover }) => {
      await visit(LIST);
      await page.getByRole('link', { name: 'Drover' }).click();
      const selector = drover.getByLabel('Label selector');
      await drover.getByLabel('Search').pressSequentially('SHOP', { delay: 300 });
      await selector.pressSequentially('tier in (store),!gpu', { delay: 50 });
      await expect(page).toHaveURL(/gpu$/);
      await expect(selector).toBeFocused();
      await page.reload();
      await expect(drover.getByRole('row')).toHaveText([/Name/, /shop-eu/, /shop-us/]);
      await press(drover, 'Name');
      await drover.getByRole('button', { name: 'shop-us' }).press('ArrowDown');
      await page.keyboard.press('Enter');
      await expect(drover.getByRole('heading', { name: 'shop-eu', exact: true })).toBeVisible();
      await page.goBack();
      await expect(selector).toHaveValue('tier in (store),!gpu');
      await expect(drover.getByRole('row')).toHaveText([/Name/, /shop-us/, /shop-eu/]);
      await page.goBack();
      await expect(page).toHaveURL(new RegExp(`${LIST}$`));
    });

    test("follows the theme and brand live, and leaves the dashboard's styles and hotkeys alone", async ({ page, rancher, visit, drover }) => {
      const colour = (element, property) => element.evaluate((node, property) => getComputedStyle(node)[property], property);
      await page.emulateMedia({ colorScheme: 'light' });
      await visit(LIST);
      await page.getByRole('link', { name: 'Drover' }).click();
      await expect(drover.getByRole('row', { name: 'shop-eu' })).toBeVisible();
      await picture(page, host, 'dashboard-page');
      expect(await page.evaluate(() => document.adoptedStyleSheets.length + document.querySelectorAll('link[href*=drover]').length)).toBe(0);

      // The dashboard cancels a key that it takes as a hotkey.
      const search = drover.getByLabel('Search');
      await search.pressSequentially('a`b');
      await expect(search).toHaveValue('a`b');
      const isTaken = (node) => !node.dispatchEvent(new KeyboardEvent('keydown', { key: '`', bubbles: true, composed: true, cancelable: true }));
      const button = drover.getByRole('button', { name: 'Import or register' });
      await button.focus();
      expect(await button.evaluate(isTaken)).toBe(true);

      await search.fill('');
      await expect(drover.getByRole('row', { name: 'shop-eu' })).toBeVisible();
      await page.emulateMedia({ colorScheme: 'dark' });
      await expect(page.locator('body')).toHaveClass(/theme-dark/);
      await expect(drover).toHaveCSS('color-scheme', 'dark');
      await expect(drover.getByRole('heading', { level: 1 })).toHaveCSS('color', await colour(page.locator('body'), 'color'));
      const { violations } = await new AxeBuilder({ page }).include({ fromShadowDom: ['div[data-testid=drover]', 'table'] }).withRules('color-contrast').analyze();
      expect(violations.flatMap(({ nodes }) => nodes.map(({ html }) => html))).toEqual([]);
      const setting = { apiVersion: 'management.cattle.io/v3', kind: 'Setting', metadata: { name: 'ui-primary-color' }, value: 'rgb(170, 20, 120)' };
      await rancher.call('POST', '/apis/management.cattle.io/v3/settings', setting);
      await page.reload();
      await expect(button).toHaveCSS('background-color', setting.value);
      // This is how the dashboard's Branding page shows a new colour.
      await page.evaluate(() => document.body.style.setProperty('--primary', 'rgb(0, 90, 60)'));
      await expect(button).toHaveCSS('background-color', 'rgb(0, 90, 60)');
      await rancher.call('DELETE', '/apis/management.cattle.io/v3/settings/ui-primary-color');
    });

    test('the dashboard works on when Drover cannot load', async ({ page, visit }) => {
      await page.route('**/plugin/views.js', (route) => route.abort());
      await visit('c/_/manager/drover');
      await expect(page.getByText('Drover could not load')).toBeVisible();
      await page.locator(`a[href$="${LIST}"]`).last().click();
      await expect(row(page, 'shop-eu')).toBeVisible();
    });

    test('the browser extension edits the cluster being viewed', async ({ page, rancher, visit, extension }) => {
      await visit(`${LIST}/fleet-default/c-shpus`);
      await expect(page.getByRole('tab', { name: 'Agents' })).toBeVisible();
      await extension.clickButton(page);
      const overlay = page.getByRole('dialog', { name: 'Drover' });
      await expect(overlay.getByRole('heading', { name: 'shop-us', exact: true })).toBeVisible();
      await expect(overlay.getByRole('list', { name: 'Agents' })).toBeVisible();
      await picture(page, host, 'browser-extension');
      await editAgent(overlay, rancher, 'c-shpus', 'from-the-extension');
    });
  });
}
