// One changed setting on many clusters. Drover and kubectl both go through the stand-in for Rancher.
import { writeFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { startTestbed } from '../support/testbed.js';
import { DROVER, row, time, word } from './measure.js';

const COUNT = Number(process.env.BENCH_CLUSTERS ?? 1000);

export async function apply(cwd) {
  const testbed = await startTestbed('--samples', String(COUNT + 13), '--downstream', 'false');
  try {
    const { items } = await testbed.get('/apis/management.cattle.io/v3/clusters');
    const clusters = items.filter(({ spec }) => spec.displayName.startsWith('site-'));
    const env = { ...process.env, RANCHER_URL: testbed.url, RANCHER_TOKEN: testbed.adminToken, RANCHER_CA_FILE: testbed.caFile };
    const kubectl = ['kubectl', '--kubeconfig', '/dev/null', '--server', testbed.url, '--token', testbed.adminToken, '--certificate-authority', testbed.caFile];
    const settle = () => testbed.control('settle');
    const writes = async () => (await testbed.get('/testbed/requests')).filter(({ method }) => method !== 'GET').length;

    for (const millis of [0, 20]) {
      const settings = (who) => ({ appendTolerations: [{ key: `pool-${word(`${who} ${millis}`, 6)}`, operator: 'Exists' }] });
      await testbed.control('faults', { effect: { latency: { millis } } });
      const file = clusters.map(({ spec }) => ({ name: spec.displayName, route: 'existing', clusterAgent: settings('drover') }));
      writeFileSync(`${cwd}/change.yaml`, stringify({ version: 1, clusters: file }));
      await testbed.call('DELETE', '/testbed/requests');
      const ours = time([DROVER, 'apply', 'change.yaml', '--yes'], { cwd, env });
      const first = await writes();
      await settle();
      const again = time([DROVER, 'apply', 'change.yaml', '--yes'], { cwd, env });
      const second = (await writes()) - first;

      const object = ({ apiVersion, kind, metadata: { name } }) => ({ apiVersion, kind, metadata: { name }, spec: { clusterAgentDeploymentCustomization: settings('kubectl') } });
      writeFileSync(`${cwd}/objects.json`, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: clusters.map(object) }));
      const theirs = time([...kubectl, 'apply', '--server-side', '--force-conflicts', '--validate=false', '-f', 'objects.json'], { cwd });
      await settle();

      // One process for each cluster takes so long that a tenth of them is timed.
      const sample = clusters.filter((_, index) => index % 10 === 0).map(({ metadata }) => metadata.name);
      const patch = JSON.stringify({ spec: { clusterAgentDeploymentCustomization: settings('xargs') } });
      const each = ['xargs', '-P8', '-n1', ...kubectl, 'patch', 'clusters.management.cattle.io', '--type=merge', '-p', patch];
      const patched = time(each, { input: sample.join('\n'), stdio: ['pipe', 'ignore', 'pipe'] }) * (clusters.length / sample.length);
      await settle();
      row(`Change ${clusters.length} clusters, ${millis} ms of latency`, ours, { 'kubectl apply --server-side': theirs, 'kubectl patch under xargs -P8': patched }, `${first} writes`);
      row('The same again', again, {}, `${second} writes`);
      await testbed.call('DELETE', '/testbed/faults');
    }
  } finally {
    await testbed.stop();
  }
}
