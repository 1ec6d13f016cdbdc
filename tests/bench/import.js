// Checking and creating the rows of a CSV. Drover and kubectl both go through the stand-in for Rancher.
import { writeFileSync } from 'node:fs';
import { startTestbed } from '../support/testbed.js';
import { DROVER, counted, row, time, word } from './measure.js';

const COUNTS = (process.env.BENCH_ROWS ?? '1,100,1000').split(',').map(Number);

export async function bulkImport(cwd) {
  for (const count of COUNTS) {
    const sites = Array.from({ length: count }, (_, index) => ({ name: `new-${word(index, 4)}-${index}`, region: word(`region ${index}`, 2) }));
    writeFileSync(`${cwd}/rows.csv`, `name,labels.region\n${sites.map(({ name, region }) => `${name},${region}\n`).join('')}`);
    const object = ({ name, region }, index) => ({
      apiVersion: 'management.cattle.io/v3',
      kind: 'Cluster',
      metadata: {
        name: `c-a${index.toString(36).padStart(4, '0')}`,
        labels: { region },
        annotations: { 'field.cattle.io/creatorId': 'user-admin', 'rancher.io/imported-cluster-version-management': 'false' },
      },
      spec: { displayName: name, fleetWorkspaceName: 'fleet-default' },
    });
    writeFileSync(`${cwd}/objects.json`, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: sites.map(object) }));

    // Each tool gets a Rancher of its own, since a creation costs more in one that has more clusters.
    const theirs = (...verb) => onTestbed(({ url, adminToken, caFile }) => {
      const kubectl = ['kubectl', '--kubeconfig', '/dev/null', '--server', url, '--token', adminToken, '--certificate-authority', caFile, '--cache-dir', `${cwd}/cache`];
      const run = (...words) => time([...kubectl, ...words, '--validate=false', '-f', 'objects.json'], { cwd });
      // This also fills kubectl's cache of resource types, as a user's would be.
      run('create', '--dry-run=client');
      return { check: verb[0] === 'create' && run('create', '--dry-run=server'), create: run(...verb) };
    });
    const [created, applied] = [await theirs('create'), await theirs('apply', '--server-side')];
    await onTestbed(async (testbed) => {
      const env = { ...process.env, RANCHER_URL: testbed.url, RANCHER_TOKEN: testbed.adminToken, RANCHER_CA_FILE: testbed.caFile };
      const ours = (option) => time([DROVER, 'import', 'rows.csv', option], { cwd, env });
      const writes = async () => (await testbed.get('/testbed/requests')).filter(({ method }) => method !== 'GET').length;
      const rows = counted(count, 'row');
      row(`Check ${rows} of a CSV`, ours('--dry-run'), { 'kubectl create --dry-run=server': created.check });
      const [creating, first] = [ours('--yes'), await writes()];
      row(`Import ${rows}`, creating, { 'kubectl create': created.create, 'kubectl apply --server-side': applied.create }, counted(first, 'write'));
      await testbed.control('settle');
      row('The same again', ours('--yes'), {}, `${(await writes()) - first} writes`);
    });
  }
}

async function onTestbed(work) {
  const testbed = await startTestbed('--downstream', 'false');
  try {
    return await work(testbed);
  } finally {
    await testbed.stop();
  }
}
