// What the page says has happened, against what Rancher holds; and the secrets that it asks for and never keeps.
import { download, expect, expectAccessible, field, fillDetails, pick, press, step, stored, test } from './support/page.js';
import { serve } from './support/serve.js';
import { startTestbed } from './support/testbed.js';

const CLUSTERS = '/apis/management.cattle.io/v3/clusters';
const CANARY = 'zQ7zQ7zQ7';
const review = (page) => page.getByRole('region', { name: 'Review' });
const progress = (page) => page.getByRole('region', { name: 'Progress' });
const go = (page, name) => press(page.getByRole('navigation', { name: 'Drover' }), name);
const open = (page, label, text) => field(page, label).first().setInputFiles({ name: 'file.yaml', mimeType: 'text/plain', buffer: Buffer.from(text) });
const tolerating = (key) => ({ clusterAgentDeploymentCustomization: { appendTolerations: [{ key, operator: 'Exists' }] } });

async function addToleration(page, key) {
  await press(page, 'Add toleration');
  await field(page, 'Key').last().fill(key);
}

test('a saved file says that its proxy has a login, and the secrets file gives it back', async ({ page, site }) => {
  await page.goto(site.url);
  await step(page, 'Details');
  await fillDetails(page);
  await page.getByText('Proxy and variables').click();
  await field(page, 'HTTP proxy').fill(`http://ada:${CANARY}@proxy.example.com:3128`);
  await step(page, 'Finish');
  const [secrets, file] = [await download(page, 'Save secrets file'), await download(page, 'Save file')];
  expect(file).toContain('proxyLogin: true');
  expect(file + (await stored(page))).not.toContain(CANARY);

  await press(page, 'Start over');
  await open(page, 'Open file', file);
  await open(page, 'Open secrets file', secrets.replace(/ {2}proxy:[^]*?password.*\n/, ''));
  await step(page, 'Finish');
  await expect(page.getByText('the proxy needs a login')).toBeVisible();
  await open(page, 'Open secrets file', secrets);
  expect(await download(page, 'Download shop-eu.agent.yaml')).toContain(`ada:${CANARY}@`);
  await expect(page.getByText('create --save-config')).toContainText(/^kubectl --context LOCAL apply .* &&\s+if /);
  expect(await stored(page)).not.toContain(CANARY);
});

test.describe('connected', () => {
  let testbed;
  const spec = async (id) => (await testbed.get(`${CLUSTERS}/${id}`)).spec;
  const keys = async (id) => ((await spec(id)).clusterAgentDeploymentCustomization?.appendTolerations ?? []).map(({ key }) => key);
  test.beforeAll(async () => {
    testbed = await startTestbed('--samples', '20', '--downstream', 'false', '--step-millis', '50');
  });
  test.afterEach(() => testbed.call('DELETE', '/testbed/faults'));
  test.afterAll(() => testbed.stop());

  test('a conflict says when nothing was saved, and can keep both lists', async ({ page }) => {
    await serve(page, testbed, testbed.adminToken);
    await press(page, 'site-00001');
    await addToleration(page, 'mine');
    await testbed.patch(`${CLUSTERS}/c-00001`, { spec: tolerating('first') });
    await press(page, 'Save');
    await press(page, 'Save with these choices');
    await expect(review(page)).toContainText('Nothing was saved');

    await addToleration(page, 'mine');
    await testbed.patch(`${CLUSTERS}/c-00001`, { spec: tolerating('second') });
    await press(page, 'Save');
    await pick(page, 'Keep both');
    await expectAccessible(page);
    await press(page, 'Save with these choices');
    await expect(review(page)).toContainText('Saved.');
    expect(await keys('c-00001')).toEqual(['second', 'mine']);
  });

  test('a save whose answer is lost may have been saved, until the next read', async ({ page }) => {
    await serve(page, testbed, testbed.adminToken);
    await press(page, 'site-00002');
    await addToleration(page, 'lost');
    let isDown = false;
    await page.route(/\/(apis|v1|v3|k8s)\//, async (route) => {
      if (!isDown && route.request().method() !== 'PATCH') return route.fallback();
      if (!isDown) await route.fetch();
      isDown = true;
      return route.abort();
    });
    await press(page, 'Save');
    await expect(page.getByText('may be out of date')).toBeVisible();
    await expect(page.getByText('State unknown')).toBeVisible();
    await expect(review(page)).toContainText('may have been saved', { timeout: 90_000 });
    await expectAccessible(page);
    await page.unrouteAll();
    await expect(review(page)).toContainText('Saved.');
    await expect(page.getByText('may be out of date')).toBeHidden();
    await press(page, 'Undo the last save');
    await expect(review(page)).toContainText('The last save is taken back');
    expect(await keys('c-00002')).toEqual([]);
  });

  test('placement that could not be checked needs consent', async ({ page }) => {
    await serve(page, testbed, testbed.adminToken);
    await press(page, 'site-00003');
    await field(page, 'CPU request').fill('64');
    await testbed.control('faults', { effect: { status: { code: 400 } }, url: '/nodes' });
    await press(page, 'Save');
    await expect(review(page)).toContainText('Placement could not be checked');
    await expect(page.getByRole('button', { name: 'Save', exact: true })).toBeDisabled();
    expect((await spec('c-00003')).clusterAgentDeploymentCustomization).toBeUndefined();
    await page.getByLabel('I understand the risk').check();
    await press(page, 'Save');
    await expect(review(page)).toContainText('Saved.');
  });

  test("someone else's cluster of the same name is not opened as the new one", async ({ page }) => {
    await serve(page, testbed, testbed.adminToken);
    await go(page, 'Add a cluster');
    await step(page, 'Details');
    await field(page, 'Name').fill('contested');
    await step(page, 'Finish');
    await expect(page.getByRole('button', { name: 'Create in Rancher' })).toBeVisible();
    await testbed.patch(`${CLUSTERS}/c-pend1`, { spec: { displayName: 'contested' } });
    await testbed.control('settle');
    await press(page, 'Create in Rancher');
    await expect(page.getByRole('alert')).toContainText('is taken by another cluster');
  });

  test("looking at the profiles in one tab keeps another tab's", async ({ page }) => {
    await serve(page, testbed, testbed.adminToken);
    await go(page, 'Profiles');
    await press(page, 'New profile');
    await go(page, 'Clusters');
    const theirs = 'version: 1\nprofiles: [{name: theirs, selector: a=b}]\n';
    await page.evaluate((text) => localStorage.setItem('drover.profiles.v1 https://rancher.example.com', text), theirs);
    await go(page, 'Profiles');
    await expect(field(page, 'Name')).toHaveValue('theirs');
  });

  test('a member gets a page that only shows the settings', async ({ page }) => {
    await serve(page, testbed, testbed.memberToken);
    await press(page, 'search');
    await expect(page.getByText('not change it')).toBeVisible();
    await expect(page.getByRole('group', { name: 'Saved settings' })).toContainText('name: search');
    await expect(page.getByRole('button', { name: 'Add toleration' })).toHaveCount(0);
    await expectAccessible(page);
  });

  test('a second tab cannot undo a running rollout, and a resumed one asks for its secret', async ({ page, context }) => {
    await serve(page, testbed, testbed.adminToken);
    await go(page, 'Profiles');
    const clusters = ['site-00004', 'site-00005', 'site-00006'];
    const agentEnvVars = [{ name: 'API_TOKEN', value: CANARY }, { name: 'SITE', value: 'eu' }];
    await open(page, 'Open file', JSON.stringify({ version: 1, profiles: [{ name: 'tokens', clusters, agentEnvVars }] }));
    await press(page, 'Preview the changes');
    await field(page, 'Largest wave').fill('2');
    await testbed.control('clusters/c-00004/stall');
    await press(page, 'Roll out to 3 clusters');
    await expect(progress(page)).toContainText('1 saved');

    const other = await context.newPage();
    const session = await page.evaluate(() => ({ ...sessionStorage }));
    await other.addInitScript((entries) => Object.assign(sessionStorage, entries), session);
    await other.goto(page.url());
    await expect(other.getByRole('listitem').filter({ hasText: 'Unfinished' })).toContainText(/from tokens, by admin/);
    await press(other, 'Undo…');
    await expect(other.getByRole('alert')).toContainText('is still running');
    await other.close();

    await press(page, 'Pause');
    await expect(progress(page)).toContainText('Rollout: paused');
    await testbed.control('clusters/c-00004/resume');
    await page.reload();
    await press(page, 'Resume…');
    await expect(page.getByRole('button', { name: /^(Roll out|Check the saved)/ })).toBeDisabled();
    await expectAccessible(page);
    await field(page, 'Value of API_TOKEN').fill(CANARY);
    await press(page, 'Use these secrets');
    await expect(field(page, 'Largest wave')).toHaveValue('2');
    await press(page, 'Roll out to 2 clusters');
    await expect(progress(page)).toContainText('Every cluster has the change');
    expect((await spec('c-00006')).agentEnvVars).toEqual(agentEnvVars);
    expect((await stored(page)) + (await page.content()) + (await download(page, 'Download'))).not.toContain(CANARY);
  });
});
