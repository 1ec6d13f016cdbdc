// Checks of saved dumps, beside kubectl only reading the same dump.
import { statSync, writeFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { DROVER, counted, row, timeClosely, word } from './measure.js';

const PODS_PER_NODE = 30;
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));

export function check(cwd) {
  for (const [count, format] of [[1, 'json'], [50, 'json'], [500, 'json'], [5000, 'json'], [5000, 'yaml']]) {
    const target = count === 5000 ? 5 : undefined;
    compare(`Check ${counted(count, 'node')}, ${format.toUpperCase()}`, ['check'], many(count, node), { cwd, format, target });
  }
}

export function doctor(cwd) {
  const chatter = (index) => `time="2026-01-01T00:00:00Z" level=info msg="Watching metadata for ${word(index, 12)}"\n`;
  const failure = 'ERROR: https://rancher.example.com/ping is not accessible (Could not resolve host: rancher.example.com)\n';
  writeFileSync(`${cwd}/agent.log`, many(200, chatter).join('') + failure);
  for (const count of [1, 50, 500]) {
    const objects = [...many(count, node), ...many(count * PODS_PER_NODE, pod)];
    compare(`Diagnose ${counted(count, 'node')} with pods and a log`, ['doctor', '--from', 'agent.log'], objects, { cwd, status: 1 });
  }
  for (const count of [1, 1000, 10_000]) {
    compare(`Diagnose ${counted(count, 'cluster')} from Rancher's objects`, ['doctor'], many(count, cluster), { cwd, status: 1 });
  }
}

function compare(work, command, items, { cwd, format = 'json', status, target }) {
  const [list, name] = [{ apiVersion: 'v1', items, kind: 'List' }, `dump.${format}`];
  const asYaml = () => stringify(list, { indentSeq: false, lineWidth: 0, aliasDuplicateObjects: false });
  writeFileSync(`${cwd}/${name}`, format === 'json' ? JSON.stringify(list, null, 4) : asYaml());
  const ours = timeClosely([DROVER, ...command, '--from', name], { cwd, status });
  const theirs = timeClosely(['kubectl', '--kubeconfig', '/dev/null', 'label', '--local', '-f', name, 'a=b', '-o', 'name'], { cwd });
  const size = (statSync(`${cwd}/${name}`).size / 1e6).toPrecision(2);
  row(work, ours.ms, { kubectl: theirs.ms }, `${ours.megabytes} MB for a dump of ${size} MB`, target);
}

function node(index) {
  const name = `node-${word(index, 8)}`;
  const labels = { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux', 'topology.kubernetes.io/zone': `zone-${index % 3}` };
  const resources = { cpu: '8', memory: '32Gi', pods: '110' };
  const image = (number) => ({ names: [`registry.example.com/app-${number}@sha256:${word(number, 64)}`], sizeBytes: 1e8 + number });
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { labels, name },
    spec: { taints: index % 4 < 3 ? [] : [{ effect: 'NoSchedule', key: 'dedicated', value: `pool-${word(`pool ${index}`, 1)}` }] },
    status: {
      allocatable: resources,
      capacity: resources,
      conditions: [{ status: 'True', type: 'Ready' }],
      images: Array.from({ length: 30 }, (_, number) => image(number)),
      nodeInfo: { kubeletVersion: 'v1.35.2', operatingSystem: 'linux' },
    },
  };
}

function pod(index) {
  const app = `app-${word(`app ${index % 100}`, 6)}`;
  const container = { name: app, image: `registry.example.com/${app}:1`, resources: { requests: { cpu: '100m', memory: '128Mi' } } };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { labels: { app }, name: `${app}-${index}`, namespace: `team-${index % 20}` },
    spec: { containers: [container], nodeName: `node-${word(Math.floor(index / PODS_PER_NODE), 8)}` },
    status: { conditions: [{ status: 'True', type: 'Ready' }], phase: 'Running' },
  };
}

/** Every tenth cluster has lost its agent. */
function cluster(index) {
  const isUp = index % 10 ? 'True' : 'False';
  const conditions = [{ status: isUp, type: 'Ready' }, { status: isUp, type: 'Connected' }, { status: 'True', type: 'AgentDeployed' }];
  return {
    apiVersion: 'management.cattle.io/v3',
    kind: 'Cluster',
    metadata: { name: `c-${index.toString(36).padStart(5, '0')}` },
    spec: { displayName: `site-${word(index, 4)}-${index}` },
    status: { agentImage: 'rancher/rancher-agent:v2.15.0', conditions, driver: 'imported' },
  };
}
