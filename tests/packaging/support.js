// Unpacks the packages outside the checkout, and installs the plugin on the test bed.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { unzipSync } from 'fflate';
import { parseAllDocuments } from 'yaml';
import { TOKEN, test as base, download, expect, fillDetails, step } from '../support/page.js';
import { serveSite } from '../support/site.js';
import { startTestbed } from '../support/testbed.js';

/** `cargo xtask test browser` writes the default folder. */
export const PACKAGES = process.env.DROVER_PACKAGES ?? 'target/test-packages';
export const PLUGIN = '/apis/catalog.cattle.io/v1/namespaces/cattle-ui-plugin-system/uiplugins/drover';
export const run = promisify(execFile);

export const test = base.extend({
  /** The dashboard's folder and Rancher's version. The default is a page that only loads the plugin. */
  host: [{ version: 'v2.15.0' }, { option: true, scope: 'worker' }],
  scratch: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const folder = mkdtempSync(join(tmpdir(), 'drover-packages-'));
      await use(folder);
      rmSync(folder, { recursive: true });
    },
    { scope: 'worker' },
  ],
  unpack: [({ scratch }, use) => use((name) => unpack(name, mkdtempSync(join(scratch, 'unpacked-')))), { scope: 'worker' }],
  /** The test bed, with the packaged chart installed. */
  rancher: [
    async ({ host, scratch, unpack }, use) => {
      const plugins = join(scratch, 'plugins');
      const dashboard = host.folder ?? smallestHost(join(scratch, 'host'));
      const rancher = await startTestbed('--rancher-version', host.version, '--dashboard', dashboard, '--plugins', plugins);
      await install(rancher, await unpack('charts'), scratch, plugins);
      await use(rancher);
      await rancher.stop();
    },
    { scope: 'worker', timeout: 180_000 },
  ],
});

/** The path of the one package whose name, after `drover-`, matches. */
export function packagePath(pattern) {
  const found = readdirSync(PACKAGES).filter((name) => new RegExp(`^drover-${pattern}`).test(name));
  expect(found, `packages like ${pattern} in ${PACKAGES}`).toHaveLength(1);
  return join(PACKAGES, found[0]);
}

/** Fills the offline wizard that `page` shows, and checks the manifest that it gives. */
export async function expectManifest(page) {
  await step(page, 'Details');
  await fillDetails(page);
  await step(page, 'Finish');
  const objects = parseAllDocuments(await download(page, 'Download shop-eu.agent.yaml')).map((object) => object.toJS());
  expect(objects.find(({ kind }) => kind === 'Deployment').metadata.name).toBe('cattle-cluster-agent');
  expect(atob(objects.find(({ kind }) => kind === 'Secret').data.token)).toBe(TOKEN);
}

export async function unpack(name, folder) {
  const archive = packagePath(`${name}.*\\.(gz|zip)$`);
  if (archive.endsWith('.zip')) {
    Object.entries(unzipSync(readFileSync(archive))).forEach(([file, content]) => write(join(folder, file), content));
  } else {
    await run('tar', ['-xzf', archive, '--strip-components', '1', '-C', folder]);
  }
  return folder;
}

/** Installs the chart from a static host, then downloads the plugin's files as Rancher's controller does. */
export async function install(rancher, charts, scratch, plugins) {
  const repository = await serveSite(charts);
  const [version] = readdirSync(join(charts, 'extensions/drover'));
  const env = { ...process.env, HELM_CACHE_HOME: scratch, HELM_CONFIG_HOME: scratch };
  const chart = ['drover', '--repo', repository.url, '--version', version, '--set', `plugin.endpoint=${repository.url}extensions/drover/${version}`];
  const cluster = ['--kubeconfig', rancher.localKubeconfig, '--kube-context', rancher.context, '--namespace', 'cattle-ui-plugin-system'];
  await run('helm', ['install', 'drover', ...chart, ...cluster], { env });

  const { plugin } = (await rancher.get(PLUGIN)).spec;
  const get = async (file) => {
    const response = await fetch(`${plugin.endpoint}/${file}`);
    expect(response.status, file).toBe(200);
    return Buffer.from(await response.arrayBuffer());
  };
  for (const file of ['files.txt', ...String(await get('files.txt')).split('\n').filter(Boolean)]) {
    write(join(plugins, plugin.name, plugin.version, file), await get(file));
  }
  repository.stop();
}

function smallestHost(folder) {
  cpSync('tests/packaging/host', folder, { recursive: true });
  cpSync('node_modules/vue/dist/vue.runtime.global.prod.js', join(folder, 'vue.js'));
  return folder;
}

function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}
