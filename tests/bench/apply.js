// One changed setting on many clusters. Drover and kubectl both go through the stand-in for Rancher.
import { writeFileSync } from 'node:fs';
import { chromium } from '@playwright/test';
import { field, press } from '../support/page.js';
import { serve } from '../support/serve.js';
import { startTestbed } from '../support/testbed.js';
import { DROVER, counted, row, time, word } from './measure.js';

const COUNT = Number(process.env.BENCH_CLUSTERS ?? 1000);
const SIZES = [1, COUNT / 10, COUNT];

export async function apply(cwd) {
  const testbed = await startTestbed('--samples', String(COUNT + 13), '--downstream', 'false');
  try {
    const { items } = await testbed.get('/apis/management.cattle.io/v3/clusters');
    const sites = items.filter(({ spec }) => spec.displayName.startsWith('site-'));
    const bench = new Bench(testbed, cwd);
    for (const size of SIZES) {
      await bench.change(sites.slice(0, size), 0);
    }
    await bench.change(sites, 20);
    for (const size of SIZES.slice(1)) {
      await bench.rollOut(sites.slice(0, size));
    }
  } finally {
    await testbed.stop();
  }
}

class Bench {
  constructor(testbed, cwd) {
    Object.assign(this, { testbed, cwd, round: 0 });
    this.env = { ...process.env, HOME: cwd, RANCHER_URL: testbed.url, RANCHER_TOKEN: testbed.adminToken, RANCHER_CA_FILE: testbed.caFile };
    this.kubectl = ['kubectl', '--kubeconfig', '/dev/null', '--server', testbed.url, '--token', testbed.adminToken, '--certificate-authority', testbed.caFile];
  }

  /** Settings that no cluster has yet. */
  settings() {
    return { appendTolerations: [{ key: `pool-${word(`round ${this.round++}`, 6)}`, operator: 'Exists' }] };
  }

  /** Writes a file that gives `clusters` new settings in place of those that they have. */
  describe(clusters) {
    const profile = { name: 'pool', clusters: clusters.map(({ metadata }) => metadata.name), clusterAgent: this.settings(), unset: ['clusterAgent'] };
    writeFileSync(`${this.cwd}/change.json`, JSON.stringify({ version: 1, profiles: [profile] }));
  }

  /** The time of a command and the number of its writes. The controllers then get the time that they need. */
  async run(command, options) {
    await this.testbed.call('DELETE', '/testbed/requests');
    const ms = time(command, { cwd: this.cwd, env: this.env, ...options });
    const writes = (await this.testbed.get('/testbed/requests')).filter(({ method }) => method !== 'GET').length;
    await this.testbed.control('settle');
    return { ms, writes: counted(writes, 'write') };
  }

  async change(clusters, millis) {
    await this.testbed.control('faults', { effect: { latency: { millis } } });
    this.describe(clusters);
    const command = [DROVER, 'apply', 'change.json', '--yes', '--accept-risks', '--no-waves'];
    const [ours, again] = [await this.run(command), await this.run(command)];

    const spec = { clusterAgentDeploymentCustomization: this.settings() };
    const items = clusters.map(({ apiVersion, kind, metadata: { name } }) => ({ apiVersion, kind, metadata: { name }, spec }));
    writeFileSync(`${this.cwd}/objects.json`, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    const applied = await this.run([...this.kubectl, 'apply', '--server-side', '--force-conflicts', '--validate=false', '-f', 'objects.json']);

    // One process for each cluster takes so long that at most 100 are timed.
    const sample = clusters.slice(0, 100).map(({ metadata }) => metadata.name);
    const patch = JSON.stringify({ spec: { clusterAgentDeploymentCustomization: this.settings() } });
    const each = ['xargs', '-P8', '-n1', ...this.kubectl, 'patch', 'clusters.management.cattle.io', '--type=merge', '-p', patch];
    const patched = await this.run(each, { input: sample.join('\n'), stdio: ['pipe', 'ignore', 'pipe'] });
    await this.testbed.call('DELETE', '/testbed/faults');

    const peers = { 'kubectl apply': applied.ms, 'kubectl patch': (patched.ms * clusters.length) / sample.length };
    const work = `Change ${counted(clusters.length, 'cluster')}${millis ? `, ${millis} ms away` : ''}`;
    row(work, ours.ms, peers, `${ours.writes}; ${again.writes} the second time`, clusters.length === COUNT ? (millis ? 5 : 2) : undefined);
  }

  /** In waves, until every new agent is seen to run. No peer does that. */
  async rollOut(clusters) {
    const many = counted(clusters.length, 'cluster');
    this.describe(clusters);
    const { ms, writes } = await this.run([DROVER, 'apply', 'change.json', '--yes', '--accept-risks']);
    row(`Roll out to ${many} in waves`, ms, {}, writes);

    this.describe(clusters);
    const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
    try {
      const page = await browser.newPage();
      page.setDefaultTimeout(300_000);
      await serve(page, this.testbed, this.testbed.adminToken, DROVER);
      await press(page, 'Profiles');
      await field(page, 'Open file').setInputFiles(`${this.cwd}/change.json`);
      const timed = async (button, result) => {
        await button.click();
        const start = performance.now();
        await result.waitFor();
        return performance.now() - start;
      };
      const go = page.getByRole('button', { name: /^Roll out to/ });
      const preview = await timed(page.getByRole('button', { name: 'Preview the changes' }), go);
      const waves = await timed(go, page.getByText('Rollout: finished'));
      row(`The same in the page`, preview + waves, {}, `${Math.round((100 * preview) / (preview + waves))}% of it the preview`);
      await page.close();
    } finally {
      await browser.close();
    }
    await this.testbed.control('settle');
  }
}
