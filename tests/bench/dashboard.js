// The peer: a real build of Rancher's dashboard on the test bed, with Drover's plugin installed.
import { X509Certificate, createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync } from 'node:fs';
import { connect } from 'node:tls';
import { chromium } from '@playwright/test';
import { install, unpack } from '../packaging/support.js';
import { startTestbed } from '../support/testbed.js';
import { keepMarks } from './browser.js';

const SHELL = '3.0.13';
export const STOCK = `dashboard 2.15 (shell ${SHELL})`;
export const STOCK_LIST = '/c/_/manager/provisioning.cattle.io.cluster';
export const stockList = (rancher) => `${rancher.url}/dashboard${STOCK_LIST}`;

/** Gives `work` a test bed of `count` clusters, and a way to a fresh, logged-in browser in place of the last one. */
export async function withRancher(folder, count, work) {
  const scratch = () => mkdtempSync(`${folder}/page-`);
  const plugins = scratch();
  const options = ['--rancher-version', 'v2.15.0', '--samples', String(count - 1), '--downstream', 'false'];
  const rancher = await startTestbed(...options, '--dashboard', `target/dashboard/${SHELL}`, '--plugins', plugins);
  let context;
  const launch = async () => {
    await context?.close();
    // The dashboard looks for news on the internet. Chromium caches nothing from a server that it does not trust.
    const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', `--ignore-certificate-errors-spki-list=${await keyHash(rancher)}`];
    context = await chromium.launchPersistentContext(scratch(), { executablePath: process.env.CHROMIUM, args, viewport: { width: 1360, height: 900 } });
    context.setDefaultTimeout(120_000);
    await context.addCookies(Object.entries({ R_SESS: rancher.adminToken, CSRF: 'bench' }).map(([name, value]) => ({ name, value, url: rancher.url })));
    await context.addInitScript(keepMarks);
    return context;
  };
  try {
    await install(rancher, await unpack('charts', scratch()), scratch(), plugins);
    await work(rancher, launch);
  } finally {
    await context?.close();
    await rancher.stop();
  }
}

/** Makes the dashboard read whole lists at once from now on, as its Performance settings allow. */
export function stopPaging(rancher) {
  const off = { enabled: false, threshold: 1500 };
  const value = JSON.stringify({ serverPagination: { useDefaultStores: false, stores: {} }, incrementalLoading: off, manualRefresh: off });
  const setting = { apiVersion: 'management.cattle.io/v3', kind: 'Setting', metadata: { name: 'ui-performance' }, value };
  return rancher.call('POST', '/apis/management.cattle.io/v3/settings', setting);
}

async function keyHash({ url, caFile }) {
  const { hostname: host, port } = new URL(url);
  const socket = connect({ host, port, ca: readFileSync(caFile) });
  await once(socket, 'secureConnect');
  const key = new X509Certificate(socket.getPeerCertificate().raw).publicKey.export({ type: 'spki', format: 'der' });
  socket.destroy();
  return createHash('sha256').update(key).digest('base64');
}
