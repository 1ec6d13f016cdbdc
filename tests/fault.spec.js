// A panic never costs the draft, and a draft that causes one never locks the user out.
// The tests of the plugin and the extension try the same in their hosts.
import { writeFileSync } from 'node:fs';
import { expectRecovery, refuseElements } from './support/fault.js';
import { download, drover, expect, field, fillDetails, press, step, test } from './support/page.js';
import { serve } from './support/serve.js';
import { startTestbed } from './support/testbed.js';

test.beforeEach(({ page }) => refuseElements(page));

test('the static site gives the draft back after a panic', async ({ page, site }) => {
  await page.goto(`${site.url}#/add/details`);
  await fillDetails(page);
  await expectRecovery(page);
});

test('drover serve gives the draft and unsaved edits back after a panic', async ({ page }, info) => {
  const testbed = await startTestbed();
  try {
    await serve(page, testbed, testbed.adminToken);
    await press(page, 'Add a cluster');
    await step(page, 'Details');
    await field(page, 'Name').fill('fresh');
    await expectRecovery(page);

    await press(page, 'Clusters');
    await press(page, 'shop-us');
    await press(page, 'Add toleration');
    await field(page, 'Key').last().fill('Fatal!');
    const file = info.outputPath('edits.yaml');
    writeFileSync(file, (await download(page, 'Download the edits to c-shpus')).replace('Fatal!', 'mended'));
    const env = { RANCHER_URL: testbed.url, RANCHER_TOKEN: testbed.adminToken, RANCHER_CA_FILE: testbed.caFile };
    expect(drover(['plan', file], { env })).toMatch(/\+ .*key: mended/);
  } finally {
    await testbed.stop();
  }
});
