// Bulk import in the page: offline, and through `drover serve` and the stand-in.
import { execFileSync } from 'node:child_process';
import { parse } from 'yaml';
import { download, drover, enter, expect, expectAccessible, expectFocusIn, field, press, stored, test } from './support/page.js';
import { serve } from './support/serve.js';
import { startTestbed } from './support/testbed.js';

const SECRET = 'hunter2-kubeconfig-token';
const KUBECONFIG = `apiVersion: v1
kind: Config
clusters: [{name: a, cluster: {server: "https://a.example.com"}}]
contexts:
- {name: "arn:aws:eks:eu-west-1:123456789012:cluster/Shop", context: {cluster: a, user: me}}
- {name: viewer, context: {cluster: a, user: me}}
users: [{name: me, user: {token: ${SECRET}}}]
`;
const PROFILES = 'version: 1\nprofiles: [{name: all, selector: "", clusterAgent: {appendTolerations: [{key: a, operator: Exists}]}}]';
const source = (page) => field(page, 'Paste a file, or choose one');
const summary = (page) => page.getByRole('heading', { level: 2 });
const row = (page, name) => page.getByRole('row').filter({ has: field(page, name) });

test('offline, thousands of rows become the cluster file that the CLI gives, and a kubeconfig is never shown', async ({ page, site }) => {
  await page.goto(site.url);
  await press(page, 'Import many');
  await expectAccessible(page);
  const rows = Array.from({ length: 3000 }, (_, index) => `site-${index};Zürich <b>${index}</b>\r\n`);
  const buffer = Buffer.from(`\ufeffName;Description\r\n${rows.join('')}`, 'utf16le');
  await field(page, 'Choose a file').setInputFiles({ name: 'sites.csv', mimeType: 'text/csv', buffer });
  await expect(summary(page)).toHaveText('3000 new');
  await expect(page.getByRole('row')).toHaveCount(101);
  await expect(row(page, 'site-99')).toContainText('Import, with description');
  await press(page, 'Next');
  await field(page, 'site-100').uncheck();
  expect(await download(page, 'Download as a cluster file')).toBe(drover(['import', '-', '--print', '--except', 'site-100'], { input: buffer }));

  for (const [text, result] of [[`${KUBECONFIG}\t[`, 'Cannot read'], [KUBECONFIG, '1 new, 1 skipped']]) {
    await source(page).fill(text);
    await expect(page.getByText(result)).toBeVisible();
    await expect(source(page)).toHaveValue('');
    expect((await page.content()) + (await stored(page))).not.toContain(SECRET);
  }
  await press(page, 'Check');
  await press(page, 'Import many');
  expect(parse(await download(page, 'Download as a cluster file'))).toEqual({ version: 1, clusters: [{ name: 'shop', route: 'import' }] });
});

test('connected, the ticked rows are created past a fault, and their manifests come as one archive', async ({ page }) => {
  const testbed = await startTestbed('--downstream', 'false');
  try {
    await serve(page, testbed, testbed.adminToken);
    await press(page, 'Import many');
    await source(page).fill('name,context\nfirst,one\nsecond,two\nunticked,\nBad Name,\nshop-eu,');
    await page.getByText('Agent settings for all rows').click();
    await field(page, 'A cluster file with profiles').fill(PROFILES);
    await press(page, 'Check the rows');
    await expect(summary(page)).toHaveText('3 new, 1 exists, 1 invalid');
    await expect(row(page, 'shop-eu')).toContainText('never edits a cluster');
    await field(page, 'unticked').uncheck();
    await expectAccessible(page);

    await testbed.control('faults', { effect: { status: { code: 422 } }, methods: ['POST'], skip: 1, times: 1 });
    await testbed.control('faults', { effect: { hold: 'before' }, methods: ['POST'], times: 1 });
    await press(page, 'Create 2 clusters');
    await expect(page.getByText('Creating: 0 of 2')).toBeVisible();
    await testbed.get('/testbed/held');
    await testbed.control('release');
    await expect(row(page, 'second')).toContainText('422');
    await enter(page, 'Create 1 cluster');
    await expect(summary(page)).toHaveText('1 new, 2 created, 1 exists, 1 invalid');
    await expectFocusIn(page.getByRole('main'));
    const { items } = await testbed.get('/apis/management.cattle.io/v3/clusters');
    const made = items.map(({ spec }) => spec).filter(({ displayName }) => ['first', 'second', 'unticked'].includes(displayName));
    expect(made.map((spec) => spec.clusterAgentDeploymentCustomization.appendTolerations[0].key)).toEqual(['a', 'a']);

    const [archive] = await Promise.all([page.waitForEvent('download'), press(page, 'Download 2 manifests')]);
    const path = await archive.path();
    const tar = (...options) => execFileSync('tar', ['-f', path, ...options], { encoding: 'utf8' });
    expect(tar('-t')).toBe('README.txt\nfirst.agent.yaml\nsecond.agent.yaml\n');
    expect(tar('-xO', 'README.txt')).toContain('kubectl --context two create --save-config -f second.agent.yaml');
    expect(tar('-xO', 'second.agent.yaml')).toContain('operator: Exists');

    await press(page, 'See which have yet to connect');
    await expect(page.getByRole('row')).toHaveText([/Name/, /first/, /new-lab/, /second/]);
    await press(page, 'Import many');
    await press(page, 'Check the rows');
    await expect(summary(page)).toHaveText('1 new, 3 exists, 1 invalid');
    await expect(field(page, 'unticked')).not.toBeChecked();

    // Rancher has made the cluster, but its answer has not arrived.
    await field(page, 'unticked').check();
    await testbed.control('faults', { effect: { hold: 'after' }, methods: ['POST'], times: 1 });
    await press(page, 'Create 1 cluster');
    await testbed.get('/testbed/held');
    await testbed.control('settle');
    await press(page, 'Stop');
    await expect(summary(page)).toHaveText('4 exists, 1 invalid');
    await testbed.control('release');
  } finally {
    await testbed.stop();
  }
});
