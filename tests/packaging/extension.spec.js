// The browser extension, through its toolbar button.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expectRecovery, refuseElements } from '../support/fault.js';
import { expect, fillDetails, press, step, stored } from '../support/page.js';
import { test } from './browser.js';
import { editAgent } from './flows.js';
import { expectManifest, run } from './support.js';

for (const [path, name, id] of [
  ['c/c-shpus/explorer/node', 'shop-us', 'c-shpus'],
  ['c/_/manager/provisioning.cattle.io.cluster/fleet-default/edge-rke2', 'edge-rke2', 'c-m-custom01'],
]) {
  test(`edits the agent of the cluster at /${path} with the existing login`, async ({ page, rancher, extension }) => {
    await page.request.get(`${rancher.url}/testbed/login/restricted`);
    await page.goto(`${rancher.url}/dashboard/${path}`);
    const place = () => page.evaluate(() => [location.href, history.length]);
    const before = await place();
    await extension.clickButton(page);
    const drover = page.getByRole('dialog', { name: 'Drover' });
    await expect(drover.getByRole('heading', { name, exact: true })).toBeVisible();
    await extension.clickButton(page);
    await page.keyboard.press('Escape');
    await editAgent(drover, rancher, id, 'from-the-extension');

    await press(drover, 'Clusters');
    await expect(drover.getByRole('row')).toHaveCount(5);
    await press(drover, 'Close');
    await expect(page.locator('#drover-overlay')).toHaveCount(0);
    expect(await place()).toEqual(before);
    expect(await stored(page)).not.toContain(rancher.restrictedToken.split(':')[1]);
  });
}

test("is the offline wizard on any other page, even another product's /dashboard/", async ({ page, context, rancher, extension }) => {
  await page.route('**/rancherversion', (route) => route.fulfill({ status: 404, body: 'Not found' }));
  await page.request.get(`${rancher.url}/testbed/login/admin`);
  for (const path of ['/ping', '/dashboard/']) {
    await page.goto(rancher.url + path);
    const [wizard] = await Promise.all([context.waitForEvent('page'), extension.clickButton(page)]);
    await expectManifest(wizard);
    await wizard.close();
  }
});

test('gives the draft back after a panic', async ({ page, context, rancher, extension }) => {
  await page.goto(`${rancher.url}/ping`);
  const [wizard] = await Promise.all([context.waitForEvent('page'), extension.clickButton(page)]);
  await step(wizard, 'Details');
  await refuseElements(wizard);
  await wizard.reload();
  await fillDetails(wizard);
  await expectRecovery(wizard);
});

test('asks for no site in advance, and passes web-ext lint for Firefox', async ({ unpack }) => {
  const folders = [await unpack('chromium'), await unpack('firefox')];
  for (const folder of folders) {
    const manifest = JSON.parse(readFileSync(join(folder, 'manifest.json'), 'utf8'));
    expect(Object.entries(manifest).filter(([key]) => /permissions|content_scripts/.test(key))).toEqual([['permissions', ['activeTab', 'scripting']]]);
  }
  const env = { ...process.env, NO_UPDATE_NOTIFIER: '1' };
  const { stdout } = await run('node_modules/.bin/web-ext', ['lint', '--output', 'json', '--source-dir', folders[1]], { env });
  expect(JSON.parse(stdout).errors).toEqual([]);
});
