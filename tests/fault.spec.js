// A panic never costs the draft, and a draft that causes one never locks the user out.
// The tests of the plugin and the extension try the same in their hosts.
import { expectRecovery, refuseElements } from './support/fault.js';
import { field, fillDetails, press, step, test } from './support/page.js';
import { serve } from './support/serve.js';
import { startTestbed } from './support/testbed.js';

test.beforeEach(({ page }) => refuseElements(page));

test('the static site gives the draft back after a panic', async ({ page, site }) => {
  await page.goto(`${site.url}#/add/details`);
  await fillDetails(page);
  await expectRecovery(page);
});

test('drover serve gives the draft back after a panic', async ({ page }) => {
  const testbed = await startTestbed();
  try {
    await serve(page, testbed, testbed.adminToken);
    await press(page, 'Add a cluster');
    await step(page, 'Details');
    await field(page, 'Name').fill('fresh');
    await expectRecovery(page);
  } finally {
    await testbed.stop();
  }
});
