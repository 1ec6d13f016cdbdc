// What a release left in the browser's storage must open in every later one.
import { readFileSync } from 'node:fs';
import { expect, field, press, test } from './support/page.js';
import { serve } from './support/serve.js';
import { startTestbed } from './support/testbed.js';

const sample = (name) => readFileSync(new URL(`../crates/core/tests/rules/stored/${name}`, import.meta.url), 'utf8');
const go = (page, name) => press(page.getByRole('navigation', { name: 'Drover' }), name);

let testbed;
test.beforeAll(async () => {
  test.setTimeout(180_000);
  testbed = await startTestbed('--samples', '0', '--downstream', 'false');
});
test.afterAll(() => testbed.stop());

test('opens profiles and undo records stored in format 1', async ({ page }) => {
  await page.addInitScript((entries) => Object.assign(localStorage, entries), {
    'drover.profiles.v1 https://rancher.example.com': sample('profiles.yaml'),
    'drover.rollout.v1 1798761600000': sample('undo-waves.json'),
  });
  await serve(page, testbed, testbed.adminToken);
  await go(page, 'Profiles');
  await expect(field(page, 'For clusters with these labels')).toHaveValue('env=prod');
  await go(page, 'Rollouts');
  await expect(page.getByRole('listitem').filter({ hasText: 'Unfinished' })).toContainText(/4 clusters: .*agentEnvVars/);
});
