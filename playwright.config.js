import { defineConfig } from '@playwright/test';

export default defineConfig({
  testDir: 'tests',
  testMatch: '**/*.spec.js',
  workers: 1,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  use: {
    actionTimeout: 30_000,
    viewport: { width: 1360, height: 900 },
    // The test bed makes up its certificate authority at each start.
    ignoreHTTPSErrors: true,
    launchOptions: { executablePath: process.env.CHROMIUM },
  },
});
