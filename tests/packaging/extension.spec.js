// The browser extension, through its toolbar button.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expectRecovery, refuseElements } from '../support/fault.js';
import { expect, field, fillDetails, press, step, stored } from '../support/page.js';
import { test } from './browser.js';
import { answer, editAgent, expectRolledOut, startRollout } from './flows.js';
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

test('asks before Close loses an edit or hides a rollout, which goes on', async ({ page, rancher, extension }) => {
  await page.request.get(`${rancher.url}/testbed/login/admin`);
  await page.goto(`${rancher.url}/dashboard/c/c-shpeu/explorer`);
  await extension.clickButton(page);
  const drover = page.getByRole('dialog', { name: 'Drover' });
  const close = () => press(drover, 'Close');
  await field(drover, 'CPU request').fill('300m');
  expect(await answer(page, close, false)).toContain('unsaved edits');
  await expect(field(drover, 'CPU request')).toHaveValue('300m');
  await press(drover, 'Discard my edits');

  await press(drover, 'Clusters');
  await field(drover, 'Search').fill('shop');
  await expect(drover.getByRole('row')).toHaveCount(3);
  await rancher.control('faults', { effect: { hold: 'before' }, methods: ['PATCH'], times: 1 });
  await startRollout(drover, 'while-closed', 2);
  await rancher.get('/testbed/held');
  expect(await answer(page, close, true)).toContain('The rollout goes on');
  await expect(drover).toHaveCount(0);
  expect(await page.evaluate(() => dispatchEvent(new Event('beforeunload', { cancelable: true }))), 'the tab may close unasked').toBe(false);
  await rancher.control('release');
  await extension.clickButton(page);
  await press(drover, 'Rollouts');
  await expectRolledOut(drover, rancher, 'while-closed', ['c-shpeu', 'c-shpus']);
});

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
