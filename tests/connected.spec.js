// The page with a Rancher to talk to, through `drover serve` and the stand-in.
import { execSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { download, expect, expectAccessible, field, pick, press, step, stored, test } from './support/page.js';
import { serve } from './support/serve.js';
import { startTestbed } from './support/testbed.js';

const CLUSTERS = '/apis/management.cattle.io/v3/clusters';
const agent = (page, name) => page.getByRole('list', { name: 'Agents' }).getByRole('listitem').filter({ has: page.getByText(name).first() }).first();
const review = (page) => page.getByRole('region', { name: 'Review' });

async function startRoute(page, route) {
  await press(page, 'Add a cluster');
  await press(page, 'Skip the questions: I know my route');
  await pick(page, route);
  await press(page, 'Continue');
}

async function addToleration(page, key) {
  await press(page, 'Add toleration');
  await field(page, 'Key').last().fill(key);
}

test('the static site says that it cannot call Rancher, and what to do', async ({ page, site }) => {
  await page.goto(site.url);
  await press(page, 'Connect');
  await field(page, 'Rancher address').fill('rancher.example.org');
  await page.keyboard.press('Enter');
  await expect(page.getByText('Rancher lets no page from another address call it')).toBeVisible();
  await expect(page.getByText('RANCHER_URL=https://rancher.example.org drover serve')).toBeVisible();
  await expectAccessible(page);
});

for (const [version, user, options] of [
  ['v2.10.12', 'adminToken', []],
  ['v2.15.0', 'adminToken', ['--namespace-label', 'team=platform']],
  ['v2.15.0', 'restrictedToken', []],
]) {
  test.describe(`${version} with ${user}`, () => {
    let testbed;
    const management = (id) => testbed.get(`${CLUSTERS}/${id}`);
    const named = async (name) => (await testbed.get(CLUSTERS)).items.filter(({ spec }) => spec.displayName === name);
    const settings = async (id) => (await management(id)).spec.clusterAgentDeploymentCustomization ?? {};
    test.beforeAll(async () => {
      testbed = await startTestbed('--rancher-version', version, ...options);
    });
    test.afterEach(() => testbed.call('DELETE', '/testbed/faults'));
    test.afterAll(() => testbed.stop());

    test('imports a cluster once, resumes, and leaks no token', async ({ page }, info) => {
      const seen = [];
      page.on('request', (request) => seen.push(request.url()));
      page.on('console', (message) => seen.push(message.text()));
      const server = await serve(page, testbed, testbed[user]);
      await expect(page.getByRole('row')).toHaveCount(user === 'adminToken' ? 15 : 5);
      await expectAccessible(page);
      await startRoute(page, /^Import/);
      await expect(field(page, 'Rancher version')).toHaveCount(0);
      await field(page, 'Name').fill('lab');
      await step(page, 'Agents');
      await addToleration(page, 'dedicated');
      await step(page, 'Finish');
      await expect(page.getByRole('group', { name: 'Changes' })).toContainText('key: dedicated');
      expect(await named('lab')).toEqual([]);
      await testbed.control('faults', { effect: { drop: 'after' }, methods: ['POST'], times: 1 });
      await press(page, 'Create in Rancher');
      await expect(page.getByRole('heading', { name: 'lab', exact: true })).toBeVisible();

      await press(page, 'Add a cluster');
      await step(page, 'Finish');
      await expect(page.getByText('No second cluster is made')).toBeVisible();
      await press(page, 'Open it');
      await page.reload();
      const stages = page.getByRole('list', { name: 'Stages' });
      await expect(stages).toContainText('Waiting: ');
      await expect(page.getByRole('region', { name: 'Checks' })).toContainText('It is not Active');
      const manifest = await download(page, 'Download lab.agent.yaml');
      await expect(page.getByRole('group', { name: 'Difference' })).toHaveCount(options.length ? 1 : 0);
      expect(manifest.includes('team: ')).toBe(options.length > 0);
      await expectAccessible(page);

      await field(page, 'Context of the cluster').fill(testbed.context);
      writeFileSync(info.outputPath('lab.agent.yaml'), manifest);
      const env = { ...process.env, KUBECONFIG: testbed.downstreamKubeconfig };
      execSync(await page.getByText('create --save-config').textContent(), { cwd: info.outputPath(), env });
      await expect(stages).not.toContainText(/Waiting: |Later: /);
      await expect(agent(page, 'Cluster agent')).toContainText('Applied');
      await expect(page.getByRole('region', { name: 'Checks' })).not.toContainText('It is not Active');
      expect(await named('lab')).toHaveLength(1);

      // The import URL is the one address that must hold the registration token.
      const token = atob(parseAllDocuments(manifest).find((object) => object.get('kind') === 'Secret').getIn(['data', 'token']));
      const visible = [...seen.filter((text) => !text.includes('/v3/import/')), await stored(page), await page.content(), server.log()].join();
      for (const secret of [token, btoa(token), testbed[user].split(':')[1]]) {
        expect(visible).not.toContain(secret);
      }
    });

    test('registers a cluster of each cloud with its identity only', async ({ page }) => {
      await serve(page, testbed, testbed[user]);
      for (const [cloud, key, place, name, keys] of [
        ['Amazon EKS', 'eksConfig', 'eu-west-1', 'checkout', 'amazonCredentialSecret displayName imported region'],
        ['Azure AKS', 'aksConfig', undefined, 'invoices', 'azureCredentialSecret clusterName imported resourceGroup resourceLocation'],
        ['Google GKE', 'gkeConfig', 'example-project', 'catalog', 'clusterName googleCredentialSecret imported projectID zone'],
      ]) {
        await startRoute(page, /^Register/);
        await field(page, 'Name').fill('');
        await pick(page, cloud);
        await page.getByRole('combobox', { name: 'Cloud credential' }).selectOption({ index: 1 });
        if (place) {
          await page.locator('form').getByRole('textbox').fill(place);
          await press(page, 'List clusters');
        }
        const clusters = field(page, 'Cluster to register');
        // The arrow keys choose each cluster on the way, and the name must follow.
        await clusters.press('ArrowDown');
        await clusters.selectOption({ label: await clusters.getByText(name).textContent() });
        await expect(page.getByText('From now on, Rancher can')).toBeVisible();
        await step(page, 'Finish');
        await testbed.call('DELETE', '/testbed/requests');
        await press(page, 'Create in Rancher');
        await expect(page.getByRole('heading', { name, exact: true })).toBeVisible();
        const { body } = (await testbed.get('/testbed/requests')).find(({ method }) => method === 'POST');
        expect(Object.keys((typeof body === 'string' ? JSON.parse(body) : body)[key]).sort().join(' ')).toBe(keys);
      }
    });

    test('creates a custom cluster and gives its node commands', async ({ page }) => {
      await serve(page, testbed, testbed[user]);
      await startRoute(page, /^Custom/);
      await field(page, 'Name').fill('store');
      await expect(field(page, 'Kubernetes release')).toContainText('K3s');
      await field(page, 'Kubernetes release').selectOption({ index: 1 });
      await step(page, 'Finish');
      await press(page, 'Create in Rancher');
      await expect(page.getByText(/--token •+ --ca-checksum \w{64} --worker$/)).toBeVisible();
    });

    test('edits an agent, sees it applied, and undoes it', async ({ page }) => {
      await serve(page, testbed, testbed[user]);
      await press(page, 'shop-us');
      const before = await settings('c-shpus');
      await addToleration(page, 'first');
      await expect(review(page)).toContainText('This restarts: Cluster agent.');
      await expectAccessible(page);
      await testbed.control('clusters/c-shpus/stall');
      await press(page, 'Save');
      await expect(review(page)).toContainText('Saved.');
      await testbed.control('settle');
      await expect(agent(page, 'Cluster agent')).toContainText('Pending');
      await testbed.control('clusters/c-shpus/resume');
      await expect(agent(page, 'Cluster agent')).toContainText('Applied');
      await press(page, 'Undo the last save');
      await expect.poll(() => settings('c-shpus')).toEqual(before);
      await press(page, 'Make it again');

      // From 2.11, Rancher would save a second kind of override and never deploy it.
      await expect(field(page, 'Key')).toHaveValue('first');
      await field(page, 'Memory limit').fill('1024Mi');
      await expect(review(page)).toContainText('patch deployment/cattle-cluster-agent');
      await expect(page.getByRole('button', { name: 'Save', exact: true })).toBeDisabled();
      await page.getByLabel('I understand the risk').check();
      await press(page, 'Save');
      const applied = async () => (await management('c-shpus')).status.appliedClusterAgentDeploymentCustomization?.overrideResourceRequirements;
      await expect.poll(applied).toEqual({ limits: { memory: '1Gi' } });

      await press(page, 'Clusters');
      await press(page, 'edge-rke2');
      await page.getByText('Proxy and variables').click();
      await press(page, 'Add variable');
      await field(page, 'Variable').fill('TZ');
      await field(page, 'HTTP proxy').fill('http://ada:s3cret@proxy.example.com:3128');
      await expect(review(page)).toContainText('rolls through all nodes');
      await press(page, 'Clusters');
      await press(page, 'edge-rke2');
      await expect(field(page, 'Variable').first()).toHaveValue('TZ');
      await expect(field(page, 'Proxy password')).toHaveValue('s3cret');
      const [question] = await Promise.all([page.waitForEvent('dialog'), page.close({ runBeforeUnload: true })]);
      expect(question.type()).toBe('beforeunload');
      await question.accept();
    });

    test('shows both sides of a conflict and loses neither', async ({ page }) => {
      await serve(page, testbed, testbed[user]);
      await press(page, 'new-lab');
      await addToleration(page, 'mine');
      await field(page, 'CPU request').fill('250m');
      const theirs = { appendTolerations: [{ key: 'theirs', operator: 'Exists' }] };
      await testbed.patch(`${CLUSTERS}/c-pend1`, { spec: { description: 'by someone else', clusterAgentDeploymentCustomization: theirs } });
      await press(page, 'Save');
      await expect(page.getByRole('group', { name: 'Theirs' })).toContainText('theirs');
      await expect(page.getByRole('group', { name: 'Mine' })).toContainText('mine');
      expect(await settings('c-pend1')).toEqual(theirs);
      await expectAccessible(page);
      await press(page, 'Save with these choices');
      await expect.poll(() => settings('c-pend1')).toEqual({ ...theirs, overrideResourceRequirements: { requests: { cpu: '250m' } } });
      expect((await management('c-pend1')).spec.description).toBe('by someone else');
    });

    test('ends every fault in success or a clear error, with the form intact', async ({ page }) => {
      await serve(page, testbed, testbed[user]);
      for (const [index, cut] of ['drop-watches', 'stop-watches'].entries()) {
        await testbed.control(cut);
        await testbed.patch(`${CLUSTERS}/c-pend1`, { spec: { displayName: `renamed-${index}` } });
        await expect(page.getByRole('button', { name: `renamed-${index}` })).toBeVisible();
      }
      await press(page, 'shop-us');
      const methods = ['PUT', 'PATCH'];
      const faults = [
        [{ effect: { latency: { millis: 500 } }, times: 3 }],
        [{ effect: { status: { code: 409 } }, methods, times: 1 }],
        [{ effect: { status: { code: 429, retryAfter: 1 } }, methods, times: 1 }],
        [{ effect: { drop: 'before' }, methods, times: 1 }],
        [{ effect: { drop: 'after' }, methods, times: 1 }],
        [{ effect: { status: { code: 500 } }, methods }, /Rancher answered 500/],
        [{ effect: 'expiredToken' }, /login has expired/],
      ];
      for (const [index, [fault, error]] of faults.entries()) {
        const cpu = `${101 + index}m`;
        await field(page, 'CPU request').fill(cpu);
        await testbed.control('faults', fault);
        await press(page, 'Save');
        if (error) {
          await expect(review(page).getByRole('alert')).toContainText(error, { timeout: 90_000 });
          await expect(field(page, 'CPU request')).toHaveValue(cpu);
          await testbed.call('DELETE', '/testbed/faults');
          await press(page, 'Save');
        }
        await expect(review(page)).toContainText('Saved.');
        expect((await settings('c-shpus')).overrideResourceRequirements.requests).toEqual({ cpu });
      }
    });
  });
}
