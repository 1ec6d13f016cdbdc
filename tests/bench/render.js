// Agent manifests from Drover, from a Helm chart that loops over its values, and from a kustomization.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { DROVER, estate, row, time } from './measure.js';

export function render(cwd) {
  for (const count of [1, 1000, 10_000]) {
    const { file, secrets } = estate(count);
    const write = (name, text) => writeFileSync(`${cwd}/${name}`, text);
    write('clusters.yaml', stringify(file));
    write('secrets.yaml', stringify(secrets));
    const command = [DROVER, 'render', 'clusters.yaml', '--secrets', 'secrets.yaml', '--out', 'out'];
    const prepare = () => rmSync(`${cwd}/out`, { recursive: true, force: true });
    const tries = count === 1 ? 21 : 3;
    const ours = time(command, { cwd, prepare, tries });
    if (count > 1000) {
      const peak = 'import resource, subprocess, sys; subprocess.run(sys.argv[1:]); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)';
      const kilobytes = execFileSync('python3', ['-c', peak, ...command], { cwd, stdio: 'pipe' });
      row(`Render ${count} clusters`, ours, {}, `${Math.round(kilobytes / 1024)} MB`);
      continue;
    }

    // Both peers get the easiest job that gives the same objects: one run, and no validation of the settings.
    const manifests = readdirSync(`${cwd}/out`).map((name) => readFileSync(`${cwd}/out/${name}`, 'utf8'));
    const template = manifests[0]
      .replace(/cattle-credentials-\w+/g, 'cattle-credentials-{{ printf "https://rancher.example.com.%s." .token | sha256sum | trunc 10 }}')
      .replace(/token: .*/, 'token: {{ .token | b64enc }}')
      .replace(/ {8}- name: SITE\n.*/, '{{ toYaml .agentEnvVars | indent 8 }}')
      .replace(/ {10}requests:\n.*\n.*/, '{{ toYaml .clusterAgent.overrideResourceRequirements | indent 10 }}')
      .replace(/ {6}- effect: NoSchedule\n {8}key: dedicated\n.*\n.*/, '{{ toYaml .clusterAgent.appendTolerations | indent 6 }}');
    mkdirSync(`${cwd}/chart/templates`, { recursive: true });
    write('chart/Chart.yaml', 'apiVersion: v2\nname: agent\nversion: 0.1.0\n');
    write('chart/templates/all.yaml', `{{ range .Values.clusters }}\n${template}{{ end }}`);
    write('chart/values.yaml', stringify({ clusters: file.clusters.map((cluster) => ({ ...cluster, ...secrets[cluster.name] })) }));
    const peers = { 'helm template': time(['helm', 'template', 'chart'], { cwd, tries }) };

    // Kustomize refuses repeated names, and its time grows with the square of their number, so it gets a minute.
    mkdirSync(`${cwd}/plain`, { recursive: true });
    write('plain/all.yaml', manifests.map((text, index) => text.replace(/^( {2}name: \S+)/gm, `$1-${index}`)).join(''));
    write('plain/kustomization.yaml', 'resources: [all.yaml]\n');
    try {
      peers['kustomize build'] = time(['kustomize', 'build', 'plain'], { cwd, timeout: 60_000, tries: count === 1 ? tries : 1 });
    } catch (error) {
      if (error.code !== 'ETIMEDOUT') throw error;
      peers['kustomize build, stopped after'] = 60_000;
    }
    row(`Render ${count} cluster${count === 1 ? '' : 's'}`, ours, peers);
  }
}
