// Nothing typed is lost, and no token strays, when the user switches between things.
import { COMMAND, expect, field, fillDetails, pick, press, step, test } from './support/page.js';

test.beforeEach(async ({ page, site }) => {
  await page.goto(`${site.url}#/add/route`);
  await step(page, 'Details');
  await fillDetails(page);
});

test('Back from a field that is being edited', async ({ page }) => {
  await field(page, 'CA certificate').pressSequentially('x');
  await page.goBack();
  await expect(page.getByRole('heading', { name: 'Import or register?' })).toBeVisible();
});

test('each route, and each way of getting an identity, keeps its own', async ({ page }) => {
  await pick(page, 'Let Drover choose both');
  await step(page, 'Route');
  await press(page, 'Skip the questions: I know my route');
  await pick(page, /^Custom/);
  await step(page, 'Details');
  await expect(field(page, 'Node command')).toHaveValue('');
  await expect(field(page, 'Cluster id')).toHaveValue('');
  await step(page, 'Route');
  await press(page, 'Skip the questions: I know my route');
  await pick(page, /^Import/);
  await press(page, 'Continue');
  await expect(field(page, 'Import command')).toHaveValue(COMMAND);
  await expect(field(page, 'Cluster id')).toHaveValue('c-7xk2p');
});

test('a second cluster has its own secrets, and cannot take the identity of the first', async ({ page }) => {
  await field(page, 'Cluster').selectOption('new');
  await expect(field(page, 'Import command')).toHaveValue('');
  await field(page, 'Import command').fill(COMMAND);
  await field(page, 'Name').fill('shop-us');
  await expect(page.getByText('Another cluster of this file has this id too')).toBeVisible();
  await expect(page.getByRole('button', { name: 'Download' })).toHaveCount(0);
  await press(page, 'Start over');
  await press(page, 'Undo');
  await step(page, 'Details');
  await field(page, 'Cluster').selectOption({ label: 'shop-eu' });
  await expect(field(page, 'Import command')).toHaveValue(COMMAND);
});

test('a login is asked for again after a reload', async ({ page }) => {
  await page.getByText('Proxy and variables').click();
  await field(page, 'HTTP proxy').fill('http://ada:s3cret@proxy.example.com:3128');
  await page.reload();
  await field(page, 'Import command').fill(COMMAND);
  await expect(page.getByRole('button', { name: 'Proxy › Password' })).toBeVisible();
  await field(page, 'The proxy needs a login').uncheck();
  await expect(page.getByRole('button', { name: 'Download' })).toBeVisible();
});

test('unreadable YAML holds back a save', async ({ page }) => {
  await pick(page, 'YAML');
  await field(page, 'This cluster and its Rancher as YAML').fill('version: {');
  await press(page, 'Save file');
  await expect(page.getByRole('status')).toContainText('It would be lost');
});

test('two tabs keep a draft each', async ({ page, context }) => {
  await page.reload();
  const other = await context.newPage();
  await other.goto(page.url());
  await expect(field(other, 'Name')).toHaveValue('shop-eu');
  await field(other, 'Name').fill('other');
  await other.reload();
  await page.reload();
  await expect(field(page, 'Name')).toHaveValue('shop-eu');
  await expect(field(other, 'Name')).toHaveValue('other');
});
