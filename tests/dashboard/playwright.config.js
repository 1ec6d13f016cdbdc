// `cargo xtask test release`: the usual tests of the packages, and the slow ones, on the release's own files.
import usual from '../../playwright.config.js';

// The dashboard looks for news and updates on the internet.
const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];

export default {
  ...usual,
  testDir: '..',
  testMatch: ['packaging/*.spec.js', '*.release.js'],
  use: { ...usual.use, launchOptions: { ...usual.use.launchOptions, args } },
};
