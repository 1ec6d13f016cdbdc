// What the browser tests share. Any test fails if the page throws or breaks its content security policy.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import AxeBuilder from '@axe-core/playwright';
import { test as base, expect } from '@playwright/test';
import { serveSite } from './site.js';

export { expect };
export const TOKEN = 'x7k2pq9bcdfghjklmnpqrstvwxz2456789bcdfghjklmnpqrstvwxz';
export const COMMAND = `kubectl apply -f https://rancher.example.com/v3/import/${TOKEN}_c-7xk2p.yaml`;
export const CA = readFileSync('tests/fixtures/ca.pem', 'utf8');

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  async site({}, use) {
    const site = await serveSite();
    await use(site);
    site.stop();
  },
  async page({ page }, use) {
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.stack));
    page.on('console', (message) => /violates the following Content Security Policy directive: "(?!connect-src)/.test(message.text()) && faults.push(message.text()));
    await use(page);
    expect(faults).toEqual([]);
  },
});

export const field = (scope, label) => scope.getByLabel(label, { exact: true });
export const press = (scope, name) => scope.getByRole('button', { name, exact: true }).click();
export const pick = (scope, name) => scope.getByRole('radio', { name }).check();
export const step = (page, name) => press(page.getByRole('navigation', { name: 'Steps' }), name);
export const drover = (args, options) => execFileSync('target/debug/drover', args, { encoding: 'utf8', stdio: 'pipe', ...options });

export async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent('download'), press(page, name)]);
  return readFileSync(await file.path(), name === 'Download all' ? undefined : 'utf8');
}

export async function expectAccessible(page) {
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await new AxeBuilder({ page }).analyze();
    expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`))).toEqual([]);
  }
  // WCAG asks that nothing needs scrolling sideways at this width.
  const size = page.viewportSize();
  await page.setViewportSize({ ...size, width: 320 });
  await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
  await page.setViewportSize(size);
}

/** Presses a button by keyboard. Unlike a click, a key does not wait by itself until the button is enabled. */
export async function enter(scope, name) {
  const button = scope.getByRole('button', { name, exact: true });
  await expect(button).toBeEnabled();
  await button.press('Enter');
}

/** Expects the keyboard's focus on `block` or inside it. */
export const expectFocusIn = (block) => expect(block.and(block.page().locator(':focus-within'))).toBeVisible();

export const stored = (page) => page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }, document.cookie, location.href]));

/** Fills the second step for an import. */
export async function fillDetails(page, version = 'v2.13.8') {
  await field(page, 'Import command').fill(COMMAND);
  await field(page, 'Name').fill('shop-eu');
  await field(page, 'Rancher version').fill(version);
  await field(page, 'CA certificate').fill(CA);
}
