// Profiles and rollouts in the page, through `drover serve` and the stand-in. `DROVER_CLUSTERS` sets the size.
import { writeFileSync } from 'node:fs';
import { download, drover, enter, expect, expectAccessible, expectFocusIn, field, pick, press, step, stored, test } from './support/page.js';
import { serve } from './support/serve.js';
import { startTestbed } from './support/testbed.js';

const SAMPLES = Number(process.env.DROVER_CLUSTERS ?? 40);
const SITES = SAMPLES - 13;
const CLUSTERS = '/apis/management.cattle.io/v3/clusters';
const SLOW = { timeout: 60_000 + SAMPLES * 300 };
const progress = (page) => page.getByRole('region', { name: 'Progress' });
const go = (page, name) => press(page.getByRole('navigation', { name: 'Drover' }), name);

let testbed;
const writes = async () => (await testbed.get('/testbed/requests')).filter(({ method }) => method !== 'GET');
const cli = (...args) => drover(args, { env: { RANCHER_URL: testbed.url, RANCHER_TOKEN: testbed.adminToken, RANCHER_CA_FILE: testbed.caFile } });

async function specs() {
  await testbed.control('settle');
  return Object.fromEntries((await testbed.get(CLUSTERS)).items.map(({ metadata, spec }) => [metadata.name, spec]));
}

test.describe.configure({ timeout: 180_000 + SAMPLES * 600 });
test.beforeAll(async () => {
  test.setTimeout(180_000 + SAMPLES * 200);
  testbed = await startTestbed('--samples', String(SAMPLES), '--downstream', 'false', '--step-millis', '50');
});
test.afterAll(() => testbed.stop());

test('a rollout halts on its canary, survives a closed tab and faults, and is undone', async ({ page }) => {
  await testbed.patch(`${CLUSTERS}/c-00002`, { spec: { agentEnvVars: [{ name: 'LICENCE', value: 'not-for-storage' }] } });
  const before = await specs();
  await serve(page, testbed, testbed.adminToken);
  await field(page, 'Label selector').fill('tier=site');
  await press(page, 'Change agents…');
  await press(page, 'Add toleration');
  await field(page, 'Key').fill('added');
  await page.getByText('Proxy and variables').click();
  await press(page, 'Add variable');
  await field(page, 'Variable').fill('SITE');
  await field(page, 'Value').last().fill('yes');
  await expect(page.getByText(`matches ${SITES} clusters`)).toBeVisible();
  await testbed.control('clusters/c-00003/stall');
  await testbed.call('DELETE', '/testbed/requests');
  await enter(page, 'Preview the changes');
  await expectFocusIn(page.getByRole('group', { name: 'Preview' }));
  await expect(page.getByRole('group', { name: 'Changes' })).toHaveCount(1, SLOW);
  await expect(field(page, 'Canary')).toBeVisible(SLOW);
  await field(page, 'Canary').selectOption('site-00003');
  await field(page, 'Seconds to wait').fill('8');
  if (SAMPLES < 100) await expectAccessible(page);
  expect(await writes()).toEqual([]);
  await press(page, `Roll out to ${SITES} clusters`);
  await expect(progress(page)).toContainText('Rollout: stopped');
  await expect(progress(page).getByRole('listitem')).toContainText(/site-00003.*not running yet/);
  await expectAccessible(page);
  await press(page, 'site-00003');
  await expect(page.getByRole('navigation', { name: 'Drover' })).toContainText('Stopped');
  await expect(page.getByRole('region', { name: 'Checks' })).toContainText('If an agent stays pending');
  await go(page, 'Rollouts');
  expect(await writes()).toHaveLength(1);
  expect(await stored(page)).not.toContain('not-for-storage');

  // The page goes away in the middle of a write.
  await testbed.control('clusters/c-00003/resume');
  await testbed.control('faults', { effect: { hold: 'after' }, methods: ['PATCH'], skip: 2, times: 1 });
  await testbed.control('settle');
  await press(page, 'Try again');
  await testbed.get('/testbed/held');
  page.once('dialog', (dialog) => dialog.accept());
  await page.reload();
  await testbed.call('DELETE', '/testbed/faults');
  const effects = [{ drop: 'after' }, { drop: 'before' }, { status: { code: 429, retryAfter: 1 } }, { status: { code: 503 } }];
  for (let round = 0; round < SAMPLES / 100; round++) {
    for (const [place, effect] of effects.entries()) {
      await testbed.control('faults', { effect, methods: ['PATCH'], skip: round * 50 + place * 4, times: 1 });
      await testbed.control('faults', { effect, methods: ['GET'], url: '/deployments/', skip: round * 100 + place * 6, times: 1 });
    }
  }
  await expect(page.getByText('Unfinished')).toBeVisible();
  await press(page, 'Resume…');
  await expect(page.getByText('5 clusters of an earlier rollout must reconnect first')).toBeVisible(SLOW);
  await press(page, `Roll out to ${SITES - 5} clusters`);
  await press(page, 'Pause');
  await expect(progress(page)).toContainText('Rollout: paused');
  await expect(progress(page)).toContainText('queued');
  await page.keyboard.press('Enter');
  await expect(progress(page)).toContainText('Rollout: finished', SLOW);
  await expect(progress(page)).toContainText(`${SITES} done`);
  await testbed.call('DELETE', '/testbed/faults');

  for (const [id, spec] of Object.entries(await specs())) {
    const added = {
      agentEnvVars: [...(before[id].agentEnvVars ?? []), { name: 'SITE', value: 'yes' }],
      clusterAgentDeploymentCustomization: { appendTolerations: [expect.objectContaining({ key: 'added' })] },
    };
    expect(spec, id).toEqual({ ...before[id], ...(spec.displayName.startsWith('site-') && added) });
  }
  const agent = await testbed.get('/k8s/clusters/c-00001/apis/apps/v1/namespaces/cattle-system/deployments/cattle-cluster-agent');
  expect(agent.metadata.generation, 'deployed once more, and only once').toBe(3);
  await go(page, 'Profiles');
  await expect(page.getByText('No drift')).toBeVisible(SLOW);

  // Undo has only the stored record to go by, and leaves someone else's edit alone.
  const theirs = { appendTolerations: [{ key: 'theirs', operator: 'Exists' }] };
  await testbed.patch(`${CLUSTERS}/c-00004`, { spec: { clusterAgentDeploymentCustomization: theirs } });
  await go(page, 'Rollouts');
  await page.reload();
  await press(page, 'Undo…');
  await expect(page.getByText(/site-00004.* someone has changed it since/)).toBeVisible(SLOW);
  await enter(page, `Undo on ${SITES} clusters`);
  await expect(progress(page)).toContainText('Undo: finished', SLOW);
  await expectFocusIn(page.getByRole('main'));
  await expect(progress(page)).toContainText('not taken back in full: site-00004');
  await expect(page.getByText('Undone', { exact: true })).toBeHidden();
  expect(await specs()).toEqual({ ...before, 'c-00004': { ...before['c-00004'], clusterAgentDeploymentCustomization: theirs } });
});

test('a profile is copied from a cluster, explains its values, and shares files with the CLI', async ({ page }, info) => {
  await serve(page, testbed, testbed.adminToken);
  await go(page, 'Profiles');
  await press(page, 'From a cluster…');
  await expect(field(page, "The cluster's name or id")).toBeFocused();
  await page.keyboard.type('nowhere\n');
  await expect(page.getByText('was not found, or you lack access')).toBeVisible();
  await field(page, "The cluster's name or id").fill('shop-eu');
  await page.keyboard.press('Enter');
  await expect(page.getByText('Fix the problems')).toBeVisible();
  await field(page, 'For clusters with these labels').fill('tier=store');
  await page.getByText("Where a cluster's values come from").click();
  await field(page, 'Cluster').fill('shop-us');
  await expect(page.getByText('from profile shop-eu missing')).toBeVisible();
  await page.reload();
  await expect(page.getByText('Drift on 2 of 3 clusters')).toBeVisible();

  const [file, record] = ['profiles.yaml', 'undo.json'].map((name) => info.outputPath(name));
  writeFileSync(file, await download(page, 'Save file'));
  const before = await specs();
  expect(cli('apply', file, '--yes', '--record', record)).toContain('2 to change');
  await go(page, 'Rollouts');
  await field(page, 'Open a record').setInputFiles(file);
  await expect(page.getByText('not an undo record')).toBeVisible();
  await field(page, 'Open a record').setInputFiles(record);
  await press(page, 'Undo…');
  await press(page, 'Undo on 2 clusters');
  await expect(progress(page)).toContainText('Undo: finished');
  await expect(page.getByText('Undone', { exact: true })).toBeVisible();
  expect(await specs()).toEqual(before);
});

test('a cluster whose agent would have no node holds the rollout back', async ({ page }) => {
  await serve(page, testbed, testbed.adminToken);
  await go(page, 'Profiles');
  const profiles = [
    { name: 'fits', clusters: ['shop-us'], clusterAgent: { overrideResourceRequirements: { requests: { cpu: '1' } } } },
    { name: 'too-big', clusters: ['billing'], clusterAgent: { overrideResourceRequirements: { requests: { cpu: '64' } } } },
  ];
  await field(page, 'Open file').setInputFiles({ name: 'p.json', mimeType: 'text/plain', buffer: Buffer.from(JSON.stringify({ version: 1, profiles })) });
  await press(page, 'Preview the changes');
  await expect(page.getByRole('button', { name: 'Roll out to 2 clusters' })).toBeDisabled();
  await page.getByLabel('Leave out the clusters').check();
  await press(page, 'Roll out to 1 cluster');
  await expect(progress(page)).toContainText('Rollout: finished');
  await expect(progress(page)).toContainText('except on 1 cluster skipped');
  expect((await specs())['c-aks01'].clusterAgentDeploymentCustomization).toBeUndefined();
});

test('a cluster that was cut off from elsewhere holds the same change back', async ({ page }) => {
  const agentEnvVars = [{ name: 'NO_PROXY', value: '.svc,.cluster.local,10.0.0.0/8' }];
  await testbed.patch(`${CLUSTERS}/c-00005`, { spec: { agentEnvVars } });
  await testbed.control('clusters/c-00005/disconnect');
  await testbed.control('settle');
  await serve(page, testbed, testbed.adminToken);
  await go(page, 'Profiles');
  const profiles = [{ name: 'direct', clusters: ['site-00005', 'site-00006'], agentEnvVars }];
  await field(page, 'Open file').setInputFiles({ name: 'p.json', mimeType: 'text/plain', buffer: Buffer.from(JSON.stringify({ version: 1, profiles })) });
  await press(page, 'Preview the changes');
  await expect(page.getByText(/^site-00005 .*may have cut it off/)).toBeVisible();
  await page.getByLabel('I understand the risk').check();
  await expect(page.getByRole('button', { name: 'Roll out to 1 cluster' })).toBeDisabled();
  await page.getByLabel('Go on all the same').check();
  await press(page, 'Roll out to 1 cluster');
  await expect(progress(page)).toContainText('Rollout: finished');
  expect((await specs())['c-00006'].agentEnvVars).toEqual(agentEnvVars);
});

test('the list suggests its labels, and a cluster goes from its page to a Terraform module', async ({ page }, info) => {
  await serve(page, testbed, testbed.adminToken);
  await field(page, 'Search').fill('payments');
  await expect(page.getByText(/^Showing 1 of/)).toBeVisible(SLOW);
  await field(page, 'Label selector').focus();
  await expect(page.locator('datalist option[value="tier=store"]')).toHaveCount(1);
  await page.getByText('payments', { exact: true }).click();
  writeFileSync(info.outputPath('clusters.yaml'), await download(page, 'Export'));
  expect(cli('plan', info.outputPath('clusters.yaml'), '--check')).toContain('1 cluster as described');
  await go(page, 'Add a cluster');
  await field(page, 'Open file').setInputFiles(info.outputPath('clusters.yaml'));
  await step(page, 'Finish');
  await pick(page, 'Terraform');
  await expect(page.getByRole('group', { name: 'File content' })).toContainText('rancher2');
});
