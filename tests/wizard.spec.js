// The wizard on a static host.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { parse, parseAllDocuments } from 'yaml';
import { CA, COMMAND, TOKEN, download, drover, expect, expectAccessible, field, fillDetails, pick, press, step, stored, test } from './support/page.js';
import { SITE } from './support/site.js';

const objects = (text) => Object.fromEntries(parseAllDocuments(text).map((document) => [document.get('kind'), document.toJS()]));
const open = (page, buffer) => field(page, 'Open file').setInputFiles({ name: 'clusters.yaml', mimeType: 'text/yaml', buffer });

test('goes from the first question to the download with the network off', async ({ page, context, site }, info) => {
  const requests = [];
  context.on('request', (request) => requests.push(request.url()));
  await page.goto(site.url);
  await page.evaluate(() => navigator.serviceWorker.ready);
  site.stop();
  await context.setOffline(true);
  await page.reload();

  await pick(page, 'Yes, it is running');
  await page.getByText('Not sure? Paste what kubectl prints').click();
  await page.getByLabel('Output of').fill('Client Version: v1.33.1+k3s1\nServer Version: v1.32.3-eks-4096722');
  await expect(page.getByRole('radio', { name: 'Amazon EKS' })).toBeChecked();
  await pick(page, 'Terraform');
  await expect(page.getByRole('region', { name: 'Recommendation' })).toContainText('two owners');
  await expectAccessible(page);
  await press(page, 'Continue');

  await fillDetails(page);
  await expect(field(page, 'Rancher address')).toHaveValue('https://rancher.example.com');
  await page.getByText('Proxy and variables').click();
  await field(page, 'HTTP proxy').fill('http://ada:s3cret%21@proxy.example.com:3128');
  const preview = page.getByRole('group', { name: 'File content' });
  await expect(preview).toContainText('NO_PROXY');
  await expect(preview).not.toContainText(new RegExp(`${btoa(TOKEN)}|s3cret`));
  await expectAccessible(page);
  await press(page.getByRole('region', { name: 'Preview' }), 'Show secrets');
  await expect(preview).toContainText(btoa(TOKEN));
  await press(page, 'Continue');

  await press(page, 'Dedicated pool…');
  await field(page, "The pool's label and taint").fill('dedicated=platform');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('group', { name: 'Effective result' })).toContainText(/control-plane[^]*dedicated[^]*windows/);
  await expectAccessible(page);
  await press(page, 'Continue');

  await field(page, 'Context of the cluster').fill("it's prod");
  await expect(page.getByText(`kubectl --context "it's prod" create --save-config -f shop-eu.agent.yaml`)).toBeVisible();
  await expectAccessible(page);
  const manifest = await download(page, 'Download shop-eu.agent.yaml');
  const { Deployment, Secret } = objects(manifest);
  expect(atob(Secret.data.token)).toBe(TOKEN);
  expect(Deployment.spec.template.spec.tolerations.at(-1)).toEqual({ key: 'dedicated', operator: 'Equal', value: 'platform', effect: 'NoSchedule' });
  expect(Deployment.spec.template.spec.containers[0].env).toContainEqual({ name: 'HTTPS_PROXY', value: 'http://ada:s3cret%21@proxy.example.com:3128' });

  const file = await download(page, 'Save file');
  expect(file + (await stored(page))).not.toMatch(new RegExp(`${TOKEN}|s3cret`));
  writeFileSync(info.outputPath('secrets.yaml'), await download(page, 'Save secrets file'));
  const render = (format) => drover(['render', '-', '--secrets', info.outputPath('secrets.yaml'), '--format', format], { input: file });
  expect(render('agent')).toBe(manifest);
  expect(render('rancher')).toBe(await download(page, 'Download shop-eu.rancher.yaml'));
  expect(requests.filter((url) => !url.startsWith(site.url))).toEqual([]);
});

test('asks about day-2 operations, and leaves them off unless the user opts in', async ({ page, site }) => {
  await page.goto(site.url);
  for (const answer of ['Yes, it is running', 'K3s', 'Made by hand', 'As far as it can']) await pick(page, answer);
  await pick(page, 'Yes, with its system agent');
  await expect(page.getByRole('region', { name: 'Recommendation' })).toContainText('installs its system agent on every node');
  await expectAccessible(page);
  await press(page, 'Continue');

  await fillDetails(page, 'v2.15.0');
  const annotation = async () => {
    await step(page, 'Finish');
    const { Cluster } = objects(await download(page, 'Download shop-eu.rancher.yaml'));
    await step(page, 'Details');
    return Cluster.metadata.annotations['rancher.io/operations-enabled'];
  };
  expect(await annotation()).toBe('true');
  await page.getByLabel('Let Rancher take etcd snapshots').uncheck();
  expect(await annotation()).toBe('false');
});

test('keeps the draft, and no secret, through a reload and the Back button', async ({ page, site }) => {
  await page.goto(`${site.url}#/add/details`);
  await fillDetails(page);
  await press(page, 'Continue');
  await field(page, 'Memory limit').fill('2G!');
  await page.reload();
  await expect(field(page, 'Memory limit')).toHaveValue('2G!');
  await page.goBack();
  await expect(field(page, 'Name')).toHaveValue('shop-eu');
  await expect(field(page, 'Import command')).toHaveValue('');
  expect(await stored(page)).toContain('shop-eu');
  expect(await stored(page)).not.toContain(TOKEN);
});

test('opens a draft saved in format 1', async ({ page, site }) => {
  const saved = { file: 'version: 1\nclusters: [{name: one, route: import}, {name: two, route: capi}]', index: 1, answers: { exists: 'machines' }, choosesIdentity: false };
  await page.addInitScript((text) => localStorage.setItem('drover.draft.v1', text), JSON.stringify(saved));
  await page.goto(site.url);
  await expect(page.getByRole('radio', { name: 'Only its machines' })).toBeChecked();
  await step(page, 'Details');
  await expect(field(page, 'Name')).toHaveValue('two');
});

test('generates nothing while a field is wrong, and says why beside it', async ({ page, site }) => {
  await page.goto(`${site.url}#/add/details`);
  await fillDetails(page);
  await page.getByText("More of Rancher's settings").click();
  for (const [label, wrong, why] of [
    ['Rancher address', 'https://localhost:9443', /loopback/],
    ['CA certificate', '', /needs a CA certificate/],
    ['Import command', COMMAND.replace(TOKEN, '{token}'), /placeholder/],
    ['CA checksum', 'ab'.repeat(32), /Does not match the certificate/],
    ['Name', 'Shop EU', /lower-case/],
  ]) {
    const right = await field(page, label).inputValue();
    await field(page, label).fill(wrong);
    await field(page, label).blur();
    await expect(field(page, label)).toHaveAccessibleDescription(why);
    await expect(page.getByRole('button', { name: 'Download' })).toHaveCount(0);
    await field(page, label).fill(right);
    await expect(page.getByRole('button', { name: 'Download' })).toBeVisible();
  }
});

test('leads from a problem to its field', async ({ page, site }) => {
  await page.goto(`${site.url}#/add/agents`);
  await pick(page, 'Fleet agent');
  await field(page, 'CPU request').fill('2');
  await field(page, 'CPU limit').fill('1');
  await pick(page, 'Cluster agent');
  await step(page, 'Finish');
  await page.getByRole('button', { name: /^Fleet agent › Resources/ }).click();
  await expect(field(page, 'CPU request')).toBeFocused();
  await expect(field(page, 'CPU request')).toHaveAccessibleDescription(/more than the limit/);
});

test('loses nothing between the form and the YAML view', async ({ page, site }) => {
  await page.goto(`${site.url}#/add/agents`);
  await pick(page, 'YAML');
  const editor = field(page, 'Agent settings as YAML');
  await editor.fill('appendTolerations: [{key: a, value: 1.10}]\noverrideResourceRequirements: {limits: {ephemeral-storage: 1Gi}}\noverrideAffinity: {}\ntypo: 1');
  await expect(page.getByText('Line 4, column 7: typo: unknown key')).toBeVisible();
  await pick(page, 'Form');
  await expect(field(page, 'Value')).toHaveValue('1.10');
  await field(page, 'Memory limit').fill('1Gi');
  await field(page, 'Override the default affinity').uncheck();
  await field(page, 'Override the default affinity').check();
  await pick(page, 'YAML');
  expect(parse(await editor.inputValue())).toEqual({
    appendTolerations: [{ key: 'a', value: '1.10' }],
    overrideResourceRequirements: { limits: { 'ephemeral-storage': '1Gi', memory: '1Gi' } },
    overrideAffinity: {},
    typo: 1,
  });

  await editor.fill('appendTolerations: [half');
  await step(page, 'Finish');
  await expect(page.getByText('cannot be read yet')).toBeVisible();
  await step(page, 'Agents');
  await expect(editor).toHaveValue('appendTolerations: [half');
});

test('chooses an id and a token, and generates both sides', async ({ page, site }) => {
  await page.goto(`${site.url}#/add/details`);
  await pick(page, 'Let Drover choose both');
  await expect(page.getByText("needs kubectl access to Rancher's own cluster")).toBeVisible();
  await field(page, 'Name').fill('lab');
  await field(page, 'Rancher address').fill('rancher.example.com/dashboard/home');
  await field(page, 'Rancher version').fill('2.15.0');
  await pick(page, 'system-store');
  await step(page, 'Finish');
  const rancher = objects(await download(page, 'Download lab.rancher.yaml'));
  const agent = objects(await download(page, 'Download lab.agent.yaml'));
  expect(rancher.ClusterRegistrationToken.metadata.namespace).toBe(rancher.Cluster.metadata.name);
  expect(atob(rancher.Secret.data.token)).toMatch(/^[a-z0-9]{54}$/);
  expect(agent.Secret.data.token).toBe(rancher.Secret.data.token);
  expect(atob(agent.Secret.data.url)).toBe('https://rancher.example.com');
});

test('opens a file of every route, and saves it whole', async ({ page, site }) => {
  const text = readFileSync('tests/golden/routes/clusters.yaml', 'utf8');
  await page.goto(site.url);
  await open(page, Buffer.from('a: [1\nb: 2'));
  await expect(page.getByRole('status')).toContainText('line 2, column');
  await open(page, Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'));
  for (const [name, title] of [['payments', 'Register a cloud cluster'], ['edge-1', 'Import a Cluster API cluster'], ['store', 'Create a custom cluster']]) {
    await field(page, 'Cluster').selectOption({ label: name });
    await expect(page.getByRole('heading', { name: title })).toBeVisible();
    await expectAccessible(page);
  }
  await field(page, 'Name').fill('store-2');
  expect(parse(await download(page, 'Save file'))).toEqual(parse(text.replace('name: store', 'name: store-2')));

  await field(page, 'Node command').fill(`curl -fL https://rancher.example.com/system-agent-install.sh | sudo sh -s - --server https://rancher.example.com --token ${TOKEN}`);
  await step(page, 'Finish');
  await expect(page.getByText(/--token •+ --etcd$/)).toBeVisible();
  await press(page, 'Start over');
  await press(page, 'Undo');
  await step(page, 'Details');
  await expect(field(page, 'Name')).toHaveValue('store-2');
});

test('gives each export as an archive with the files of the CLI', async ({ page, site }, info) => {
  await page.goto(`${site.url}#/add/details`);
  await fillDetails(page);
  await step(page, 'Finish');
  const [file, secrets] = [await download(page, 'Save file'), info.outputPath('secrets.yaml')];
  writeFileSync(secrets, await download(page, 'Save secrets file'));
  for (const title of ['Terraform', 'Helm', 'Kustomize', 'Argo CD', 'Flux']) {
    await pick(page, title);
    const format = title.toLowerCase().replace(' ', '');
    const [fromPage, fromCli] = ['page', 'cli'].map((source) => info.outputPath(`${format}-${source}`));
    mkdirSync(fromPage);
    execFileSync('tar', ['-x', '-C', fromPage], { input: await download(page, 'Download all') });
    drover(['render', '-', '--secrets', secrets, '--format', format, '--out', fromCli], { input: file });
    expect(spawnSync('diff', ['-r', fromPage, fromCli], { encoding: 'utf8' })).toMatchObject({ status: 0, stdout: '' });
  }
  await expectAccessible(page);
});

test('works by keyboard, in a narrow window', async ({ page, site }) => {
  await page.setViewportSize({ width: 360, height: 700 });
  await page.goto(site.url);
  await expect(page.getByRole('heading', { name: 'Import or register?' })).toBeFocused();
  const keys = async (...names) => {
    for (const name of names) await page.keyboard.press(name, { delay: 50 });
  };
  await keys('Tab', 'Space', 'Tab', ...Array(5).fill('ArrowDown'), 'Tab', 'Tab', 'Space', 'Tab', 'ArrowDown', 'Tab', 'Space', 'Tab', 'Tab', 'Enter');
  await expect(page.getByRole('heading', { name: 'Import a cluster' })).toBeFocused();
  await expect(page.getByLabel('Let Rancher upgrade it')).toBeChecked();
  await fillDetails(page);
  await field(page, 'CA certificate').fill(CA.replaceAll('\n', '\n    '));
  for (const name of ['Route', 'Details', 'Agents', 'Finish']) {
    await step(page, name);
    await expect(page.getByRole('button', { name, exact: true })).toHaveAttribute('aria-current', 'step');
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  }
  await expect(page.getByRole('button', { name: 'Download shop-eu.agent.yaml' })).toBeVisible();
});

test('keeps the whole site for offline use', async ({ page, site }) => {
  const files = readdirSync(SITE, { recursive: true }).filter((name) => /\.\w+$/.test(name));
  await page.goto(site.url);
  const cached = await page.evaluate(async () => {
    await navigator.serviceWorker.ready;
    const cache = await caches.open((await caches.keys())[0]);
    return (await cache.keys()).map(({ url }) => url);
  });
  const wanted = files.filter((name) => name !== 'service-worker.js').map((name) => site.url + name.replace('index.html', ''));
  expect(cached.sort()).toEqual(wanted.sort());
});
