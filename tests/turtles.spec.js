// The Cluster API page, offline and against the stand-in's Turtles.
import { download, drover, expect, expectAccessible, field, pick, press, step, stored, test } from './support/page.js';
import { serve } from './support/serve.js';
import { startTestbed } from './support/testbed.js';

const SLOW = { timeout: 90_000 };
const start = (version) => startTestbed('--turtles', '--samples', '0', '--downstream', 'false', '--step-millis', '50', '--rancher-version', version);
const addCluster = (testbed, name) =>
  testbed.call('POST', '/apis/cluster.x-k8s.io/v1beta1/namespaces/default/clusters', {
    apiVersion: 'cluster.x-k8s.io/v1beta1',
    kind: 'Cluster',
    metadata: { name },
    status: { controlPlaneReady: true },
  });

async function carryOut(page) {
  await press(page, 'Carry out the plan');
  await expect(page.getByText('Every step is done.')).toBeVisible(SLOW);
}

test('offline, the page gives the same script and values as the CLI', async ({ page, site }) => {
  await page.goto(site.url);
  await press(page, 'Cluster API');
  await field(page, 'Rancher version').fill('v2.10.9');
  await field(page, "Context of Rancher's own cluster").fill('main');
  expect(await download(page, 'Download the script')).toBe(drover(['turtles', 'install', '--offline', 'v2.10.9', '--context', 'main']));
  expect(await download(page, 'Download the values')).toBe(drover(['turtles', 'values', 'v2.10.9']));
  await expectAccessible(page);
  await field(page, 'Rancher version').fill('v2.15.0');
  await pick(page, 'Remove');
  await expect(page.getByText('needs Turtles')).toBeVisible();
});

test('Turtles is installed, imports a cluster, and is removed only with consent', async ({ page }) => {
  test.setTimeout(300_000);
  const testbed = await start('v2.12.3');
  try {
    await addCluster(testbed, 'edge');
    await serve(page, testbed, testbed.adminToken);
    await press(page, 'Cluster API');
    await page.getByText('Options').click();
    await page.getByLabel('More variables').fill('CLOUD_KEY=hunter2');
    await press(page, 'Show the plan');
    const steps = page.getByRole('list', { name: 'Steps of the plan' });
    await expect(steps).toContainText('Install Turtles 0.24.5');
    await expect(steps).toContainText('CLOUD_KEY: (hidden)');
    await expectAccessible(page);
    await carryOut(page);
    await expect(page.getByRole('group', { name: 'Parts' })).toContainText('0.24.5, deployed');
    expect(await stored(page)).not.toContain('hunter2');

    await press(page, 'Import');
    await carryOut(page);
    await expect(page.getByRole('row', { name: 'default/edge' })).toContainText(/Active\s*CAAPF/);

    await pick(page, 'Remove');
    await press(page, 'Show the plan');
    await expect(page.getByText(/nothing scales.*default\/edge/)).toBeVisible();
    await expect(page.getByRole('button', { name: 'Carry out the plan' })).toHaveCount(0);
    await page.setViewportSize({ width: 360, height: 800 });
    await expectAccessible(page);
    await page.getByLabel('I understand the risks').check();
    await carryOut(page);
    await expect(page.getByRole('row', { name: 'Turtles not installed' })).toBeVisible();
  } finally {
    await testbed.stop();
  }
});

test('the wizard imports through Turtles, and the editor says that Fleet settings do nothing', async ({ page }) => {
  test.setTimeout(300_000);
  const testbed = await start('v2.13.8');
  try {
    await addCluster(testbed, 'edge');
    await serve(page, testbed, testbed.adminToken);
    await press(page, 'Add a cluster');
    await press(page, 'Skip the questions: I know my route');
    await pick(page, 'Through Rancher Turtles');
    await press(page, 'Continue');
    await field(page, 'Name').fill('edge');
    await step(page, 'Finish');
    await carryOut(page);
    await press(page, 'Open it');
    await pick(page, 'Fleet agent');
    await expect(page.getByText('Fleet agent settings have no effect')).toBeVisible();
  } finally {
    await testbed.stop();
  }
});
