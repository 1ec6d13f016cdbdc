// The placement check on a saved list of nodes, beside kubectl only reading that list.
import { writeFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { DROVER, row, time, word } from './measure.js';

export function check(cwd) {
  for (const [count, format] of [[50, 'json'], [5000, 'json'], [5000, 'yaml']]) {
    const list = { apiVersion: 'v1', items: Array.from({ length: count }, (_, index) => node(index)), kind: 'List' };
    const text = format === 'json' ? JSON.stringify(list, null, 4) : stringify(list, { indentSeq: false, lineWidth: 0, aliasDuplicateObjects: false });
    writeFileSync(`${cwd}/nodes.${format}`, text);
    const options = { cwd, tries: 3, env: { ...process.env, KUBECONFIG: '/dev/null' } };
    const ours = time([DROVER, 'check', '--from', `nodes.${format}`], options);
    const theirs = time(['kubectl', 'label', '--local', '-f', `nodes.${format}`, 'a=b', '-o', 'name'], options);
    row(`Check ${count} nodes, ${(text.length / 1e6).toFixed(1)} MB of ${format.toUpperCase()}`, ours, { kubectl: theirs });
  }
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
    spec: { taints: index % 4 ? [] : [{ effect: 'NoSchedule', key: 'dedicated', value: `pool-${word(`pool ${index}`, 1)}` }] },
    status: {
      allocatable: resources,
      capacity: resources,
      conditions: [{ status: 'True', type: 'Ready' }],
      images: Array.from({ length: 30 }, (_, number) => image(number)),
      nodeInfo: { kubeletVersion: 'v1.35.2', operatingSystem: 'linux' },
    },
  };
}
