// The packages as files: checksums, the bill of materials, the charts and the static site.
import { createHash } from 'node:crypto';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { expect } from '../support/page.js';
import { serveSite } from '../support/site.js';
import { PACKAGES, expectManifest, packagePath, run, test } from './support.js';

const sha256 = (path) => createHash('sha256').update(readFileSync(path)).digest('hex');
const indexed = (folder) => parse(readFileSync(join(folder, 'index.yaml'), 'utf8')).entries.drover[0];

test('lists the checksum of every package', () => {
  const packages = readdirSync(PACKAGES).filter((name) => name !== 'SHA256SUMS').sort();
  const sums = packages.map((name) => `${sha256(join(PACKAGES, name))}  ${name}\n`);
  expect(readFileSync(join(PACKAGES, 'SHA256SUMS'), 'utf8')).toBe(sums.join(''));
});

test("the page's bill of materials has its crates with their licences, and not the tests'", async ({ unpack }) => {
  const { components } = JSON.parse(readFileSync(packagePath('page-'), 'utf8'));
  const names = components.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(['leptos', 'wasm-bindgen']));
  expect(names).not.toContain('axum');
  expect(components.filter(({ licenses }) => licenses.length === 0)).toEqual([]);
  const notices = readFileSync(join(await unpack('site'), 'THIRD-PARTY.txt'), 'utf8');
  expect(components.filter(({ name, version }) => !notices.includes(`${name} ${version}`))).toEqual([]);
});

test('the chart passes helm lint, and its index marks it as an extension', async ({ unpack }) => {
  const folder = await unpack('charts');
  const { annotations, digest, urls } = indexed(folder);
  const chart = join(folder, urls[0]);
  expect(digest).toBe(sha256(chart));
  expect(annotations).toMatchObject({ 'catalog.cattle.io/ui-component': 'plugins', 'catalog.cattle.io/ui-extensions-version': '>= 3.0.0 < 4.0.0' });
  expect((await run('helm', ['lint', '--strict', chart, '--set', 'plugin.endpoint=https://example.com'])).stdout).toContain('0 chart(s) failed');
  await expect(run('helm', ['template', chart, '--set', 'plugin.endpoint='])).rejects.toThrow('set plugin.endpoint to the address');
});

test("the catalog's chart points at the files in the image, through the Service that Rancher makes", async ({ unpack }) => {
  const folder = join(await unpack('catalog'), 'www');
  const { stdout } = await run('helm', ['template', join(folder, indexed(folder).urls[0])]);
  const { origin, pathname } = new URL(parse(stdout).spec.plugin.endpoint);
  expect(origin).toBe('http://ui-extension-drover-svc.cattle-ui-plugin-system:8080');
  const files = readdirSync(join(folder, pathname, 'plugin')).map((name) => `plugin/${name}\n`);
  expect(readFileSync(join(folder, pathname, 'files.txt'), 'utf8')).toBe(files.sort().join(''));
});

test('the static site generates a manifest', async ({ page, unpack }) => {
  const site = await serveSite(await unpack('site'));
  await page.goto(site.url);
  await expectManifest(page);
  site.stop();
});
