// The checks in the page: pasted output, live placement, and a cluster's findings.
import { download, expect, expectAccessible, field, fillDetails, pick, press, step, stored, test, TOKEN } from './support/page.js';
import { serve } from './support/serve.js';
import { startTestbed } from './support/testbed.js';

const NODES = `$ kubectl get nodes -o yaml
apiVersion: v1
kind: Node
metadata: {name: pool-a, labels: {kubernetes.io/os: linux}}
spec: {taints: [{key: dedicated, value: platform, effect: NoSchedule}]}
`;
const LOG = `level=info msg="Connecting to wss://rancher.example.com/v3/connect with token ${TOKEN}"
ERROR: https://rancher.example.com/ping is not accessible (Could not resolve host: <b>rancher</b>)
`;
const finding = (page, text) => page.getByRole('group', { name: 'Finding' }).filter({ hasText: text });

test('pasted logs and files are judged, and the report holds no secret', async ({ page, site }) => {
  await page.goto(site.url);
  await press(page, 'Check');
  await field(page, 'Output and logs').fill(LOG);
  await expect(finding(page, 'Pods cannot resolve')).toContainText('<b>rancher</b>');
  await field(page, 'Add a file').setInputFiles({ name: 'nodes', mimeType: 'text/plain', buffer: Buffer.from(`\ufeff${NODES}`, 'utf16le') });
  await expect(finding(page, 'Cluster agent: no node fits')).toContainText('value: platform');
  await expectAccessible(page);
  const report = await download(page, 'Download a report');
  expect(report).toContain('[dns]');
  expect(report + (await stored(page))).not.toContain(TOKEN);

  await press(page, 'Clear');
  await field(page, 'Output and logs').fill('{\n "kind": "List",');
  await expect(page.getByRole('alert')).toContainText('line 2');
  await field(page, 'Output and logs').fill(NODES.replace(/spec.*/, ''));
  await pick(page, 'Will the agents run?');
  await expect(page.getByText('No findings.')).toBeVisible();
});

test('the wizard places the agents on pasted nodes, and takes a fix', async ({ page, site }) => {
  await page.goto(site.url);
  await step(page, 'Details');
  await fillDetails(page);
  await step(page, 'Agents');
  await page.getByText('Will they fit?').click();
  await field(page, 'Output and logs').fill(NODES);
  await expect(page.getByText('Cluster agent: 0 of 1 node')).toBeVisible();
  await expectAccessible(page);
  await press(finding(page, 'Cluster agent'), 'Use this fix');
  await expect(page.getByText('Cluster agent: 1 of 1 node')).toBeVisible();
  await expect(field(page, 'Key')).toHaveValue('dedicated');
  await field(page, 'Key').fill('other');
  await expect(page.getByText('Cluster agent: 0 of 1 node')).toBeVisible();
});

test.describe('with a Rancher', () => {
  let testbed;
  test.beforeAll(async () => {
    testbed = await startTestbed('--downstream', 'false');
  });
  test.afterAll(() => testbed.stop());

  test('a pending cluster is unsettled until its log is pasted', async ({ page }) => {
    await serve(page, testbed, testbed.adminToken);
    await press(page, 'new-lab');
    await expect(finding(page, 'Unsettled')).toContainText('Waiting for API to be available');
    await page.getByText('Add kubectl output').click();
    await field(page, 'Output and logs').fill(LOG);
    await expect(page.getByRole('group', { name: 'Finding' })).toHaveText([/Pods cannot resolve/]);
    await expectAccessible(page);
  });

  test('Save refuses settings that leave an agent with no node, unless told otherwise', async ({ page }) => {
    const saved = async () => (await testbed.get('/apis/management.cattle.io/v3/clusters/c-shpus')).spec.clusterAgentDeploymentCustomization;
    await serve(page, testbed, testbed.adminToken);
    await press(page, 'shop-us');
    await expect(page.getByText('No findings.')).toBeVisible();
    await expect(page.getByText('Cluster agent: 3 of 3 nodes').filter({ visible: true })).toBeVisible();
    await field(page, 'CPU request').fill('64');
    await expect(finding(page, 'too little free cpu')).toContainText('cpu: 4000m');
    await press(page, 'Save');
    await expect(page.getByRole('alert')).toContainText('Not saved');
    await expectAccessible(page);
    expect(await saved()).toBeUndefined();
    await page.getByLabel('Save all the same').check();
    await press(page, 'Save');
    await expect.poll(saved).toEqual({ overrideResourceRequirements: { requests: { cpu: '64' } } });
  });
});
