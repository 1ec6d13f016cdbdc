// A Chromium with the packaged extension, unpacked and unchanged, and a way to click its toolbar button.
import { expect } from '../support/page.js';
import { test as base } from './support.js';

export const test = base.extend({
  async extension({ playwright, launchOptions, viewport, unpack }, use) {
    const args = [...(launchOptions.args ?? []), '--enable-unsafe-extension-debugging'];
    const options = { channel: 'chromium', args, ignoreDefaultArgs: ['--disable-extensions'], ignoreHTTPSErrors: true, viewport };
    const context = await playwright.chromium.launchPersistentContext('', { ...launchOptions, ...options });
    const devtools = await context.browser().newBrowserCDPSession();
    const { id } = await devtools.send('Extensions.loadUnpacked', { path: await unpack('chromium') });
    const worker = context.serviceWorkers()[0] ?? (await context.waitForEvent('serviceworker'));
    await expect.poll(() => worker.evaluate('self.chrome?.action?.onClicked.hasListeners()')).toBe(true);
    await use({
      context,
      async clickButton(page) {
        const { targetInfos } = await devtools.send('Target.getTargets', { filter: [{ type: 'tab' }] });
        await devtools.send('Extensions.triggerAction', { id, targetId: targetInfos.find(({ url }) => url === page.url()).targetId });
      },
    });
    await context.close();
  },
  context: ({ extension }, use) => use(extension.context),
});
