// The plugin's side of its contract with the dashboard, in a page that does nothing but load it.
import { expectRecovery, refuseElements } from '../support/fault.js';
import { expect, field } from '../support/page.js';
import { PLUGIN, test } from './support.js';

const heading = (page) => page.getByTestId('drover').getByRole('heading', { level: 1 });
const isProgram = (url) => /\.(bin|wasm)$/.test(url);

async function visit(page, rancher, query = '') {
  const files = [];
  page.on('request', (request) => request.url().includes('/plugin/') && files.push(request.url()));
  await page.request.get(`${rancher.url}/testbed/login/admin`);
  await page.goto(`${rancher.url}/dashboard/${query}`);
  await page.waitForFunction(() => window.host);
  return files;
}

test('helm install gives a UIPlugin whose every listed file is served', async ({ page, rancher }) => {
  const { plugin } = (await rancher.get(PLUGIN)).spec;
  expect(plugin).toMatchObject({ name: 'drover', noAuth: false, noCache: false });
  expect(plugin.metadata).toMatchObject({ 'catalog.cattle.io/rancher-version': '>= 2.10.0-0', 'catalog.cattle.io/ui-extensions-version': '>= 3.0.0 < 4.0.0' });
  await visit(page, rancher);
  const get = (file) => page.request.get(`${rancher.url}/v1/uiplugins/drover/${plugin.version}/${file}`, { failOnStatusCode: true });
  expect((await (await get('plugin/package.json')).json()).version).toBe(plugin.version);
  for (const file of (await (await get('files.txt')).text()).trimEnd().split('\n')) {
    expect(file, 'a name that Rancher refuses').not.toMatch(/^[/\\.]|\.\.|\r/);
    expect((await (await get(file)).body()).length, file).toBeGreaterThan(0);
  }
});

test('costs other pages one script of at most 3 KB, which registers everything at once', async ({ page, rancher }) => {
  const files = await visit(page, rancher);
  const registered = () => page.evaluate(() => window.host.calls.map(({ method, name }) => `${name} ${method}`));
  const everywhere = ['addRoute', 'addProduct', 'addAction', 'addTab', 'addTab'].map((method) => `drover ${method}`);
  expect(await registered()).toEqual([...everywhere, 'drover register']);
  expect(files).toHaveLength(1);
  expect((await (await page.request.get(files[0])).body()).length).toBeLessThanOrEqual(3000);

  await visit(page, rancher, '?2.10');
  expect(await registered()).toEqual(everywhere);
});

test('the action opens the chosen clusters, whichever kind the rows are', async ({ page, rancher }) => {
  await visit(page, rancher);
  const invoke = (...rows) =>
    page.evaluate((rows) => {
      const { registered, router } = window.host;
      registered('addAction').invoke({}, rows.map((row) => ({ ...row, currentRouter: () => router })));
      return router.currentRoute.value.query.at;
    }, rows);
  const provisioning = { type: 'provisioning.cattle.io.cluster', id: 'fleet-default/edge', status: { clusterName: 'c-m-1' } };
  const management = { type: 'management.cattle.io.cluster', id: 'c-2' };
  expect(await invoke(provisioning)).toBe('/clusters/c-m-1');
  expect(await invoke(provisioning, management)).toBe('/clusters?ids=c-m-1,c-2');
  const enabled = (rows) => rows.map(window.host.registered('addAction').enabled);
  expect(await page.evaluate(enabled, [provisioning, management, { ...provisioning, status: {} }])).toEqual([true, true, false]);
});

test('a hidden tab loads no WebAssembly, and a second visit downloads none', async ({ page, rancher }) => {
  const files = await visit(page, rancher);
  await page.evaluate(async () => {
    document.querySelector('main').hidden = true;
    await window.host.showTab({ status: { clusterName: 'c-shpeu' } });
    await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  });
  expect(await page.getByTestId('drover').evaluate((node) => node.shadowRoot)).toBeNull();
  await page.evaluate(() => (document.querySelector('main').hidden = false));
  await expect(heading(page)).toHaveText('shop-eu');
  expect(files.filter(isProgram)).toHaveLength(1);

  await visit(page, rancher);
  await page.evaluate(() => window.host.showPage('/add/route'));
  await expect(heading(page)).toBeVisible();
  expect(files.filter(isProgram)).toHaveLength(1);
});

for (const [file, answer, message] of [
  ['views.js', { status: 404 }, 'Drover could not load'],
  ['embed.css', { status: 503 }, 'embed.css gave status 503'],
  ['*.bin', { body: '<html>Not found</html>' }, 'arrived damaged'],
]) {
  test(`says so when ${file} is broken, throws nothing, and recovers on the next visit`, async ({ page, rancher }) => {
    await page.route(`**/plugin/${file}`, (route) => route.fulfill(answer), { times: 1 });
    for (const expected of [page.getByText(message), heading(page)]) {
      await visit(page, rancher);
      await page.evaluate(() => window.host.showPage('/add/route'));
      await expect(expected).toBeVisible();
    }
  });
}

test('gives the draft back after a panic', async ({ page, rancher }) => {
  const open = async () => {
    await page.waitForFunction(() => window.host);
    await page.evaluate(() => window.host.showPage('/add/details'));
  };
  await refuseElements(page);
  await visit(page, rancher);
  await open();
  await field(page, 'Name').fill('fresh');
  await expectRecovery(page, open);
});

test('mounting and leaving a hundred times leaks nothing', async ({ page, context, rancher }) => {
  const sockets = [];
  page.on('websocket', (socket) => sockets.push(socket));
  await visit(page, rancher);
  const devtools = await context.newCDPSession(page);
  const cycle = (times) =>
    page.evaluate(async (times) => {
      for (let count = 0; count < times; count++) {
        const [route, text] = [['/add/agents', 'Add toleration'], ['/clusters', 'shop-eu'], ['/clusters/c-shpeu', 'Add toleration']][count % 3];
        await window.host.showPage(route);
        while (!document.querySelector('main > div').shadowRoot.textContent.includes(text)) {
          await new Promise(requestAnimationFrame);
        }
        await window.host.leave();
      }
    }, times);
  const measure = async () => {
    await devtools.send('HeapProfiler.collectGarbage');
    const { nodes, jsEventListeners } = await devtools.send('Memory.getDOMCounters');
    return { nodes, jsEventListeners, sockets: sockets.filter((socket) => !socket.isClosed()).length };
  };
  const memory = () =>
    page.evaluate(async () => {
      const { default: init } = await import(new URL('drover-app.js', document.querySelector('script[id]').src));
      return (await init()).memory.buffer.byteLength;
    });

  await cycle(12);
  await expect.poll(async () => (await measure()).sockets).toBe(0);
  const [before, memoryBefore] = [await measure(), await memory()];
  await cycle(102);
  await expect.poll(async () => Object.entries(await measure()).filter(([name, count]) => count > before[name]), JSON.stringify(before)).toEqual([]);
  // WebAssembly's memory grows in pages of 64 KiB and never shrinks, so fragments may cost a few.
  expect(await memory()).toBeLessThanOrEqual(memoryBefore + 4 * 65536);
});
