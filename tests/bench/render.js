// The commands that read a cluster file offline, beside Helm and Kustomize where those can do the same job.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { stringify } from 'yaml';
import { DROVER, counted, estate, row, time, timeClosely } from './measure.js';

const COUNTS = [1, 1000, 10_000];
const INPUTS = ['clusters.yaml', '--secrets', 'secrets.yaml'];

/** Helm checks the same file, as a chart's values, against Drover's JSON Schema. That is only a part of the rules. */
export function validate(cwd) {
  for (const count of COUNTS) {
    const { file } = writeEstate(cwd, count);
    const ours = timeClosely([DROVER, 'validate', ...INPUTS], { cwd });
    const helm = timeHelm(cwd, file, { 'values.schema.json': execFileSync(DROVER, ['schema']) });
    row(`Validate ${counted(count, 'cluster')}`, ours.ms, { 'helm template with a schema': helm }, `${ours.megabytes} MB`);
  }
}

/** Both peers get the easiest job that gives the same objects: one run, no validation, and no files to write. */
export function render(cwd) {
  for (const count of COUNTS) {
    const { file, secrets } = writeEstate(cwd, count);
    const ours = timeFormat(cwd, 'agent');
    const manifests = readdirSync(`${cwd}/out`).map((name) => readFileSync(`${cwd}/out/${name}`, 'utf8'));
    const template = manifests[0]
      .replace(/cattle-credentials-\w+/g, 'cattle-credentials-{{ printf "https://rancher.example.com.%s." .token | sha256sum | trunc 10 }}')
      .replace(/token: .*/, 'token: {{ .token | b64enc }}')
      .replace(/ {8}- name: SITE\n.*/, '{{ toYaml .agentEnvVars | indent 8 }}')
      .replace(/ {10}requests:\n.*\n.*/, '{{ toYaml .clusterAgent.overrideResourceRequirements | indent 10 }}')
      .replace(/ {6}- effect: NoSchedule\n {8}key: dedicated\n.*\n.*/, '{{ toYaml .clusterAgent.appendTolerations | indent 6 }}');
    const clusters = file.clusters.map((cluster) => ({ ...cluster, ...secrets[cluster.name] }));
    const helm = timeHelm(cwd, { clusters }, { 'templates/all.yaml': `{{ range .Values.clusters }}\n${template}{{ end }}` });
    const hasTarget = count <= 1000;
    const peers = { 'helm template': helm, ...(hasTarget && timeKustomize(cwd, manifests, helm)) };
    row(`Render ${counted(count, 'cluster')}`, ours.ms, peers, `${ours.megabytes} MB`, hasTarget ? 10 : undefined);
  }
  row('Start a process that does nothing', timeClosely(['true'], { cwd }).ms);
}

/** No other tool writes these files. Copying them shows how much of the time is the file system's. */
export function exports(cwd) {
  for (const count of COUNTS) {
    writeEstate(cwd, count);
    for (const format of ['rancher', 'terraform', 'helm', 'kustomize', 'argocd', 'flux']) {
      const ours = timeFormat(cwd, format);
      const files = readdirSync(`${cwd}/out`, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
      const peers = count <= 1000 ? { 'cp -r of the result': timeClosely(['cp', '-r', 'out', 'copy'], { cwd, removing: 'copy' }).ms } : {};
      row(`Render ${counted(count, 'cluster')} as ${format}`, ours.ms, peers, `${counted(files.length, 'file')}, ${ours.megabytes} MB`);
    }
  }
}

function writeEstate(cwd, count) {
  const { file, secrets } = estate(count);
  writeFiles(cwd, { 'clusters.yaml': stringify(file), 'secrets.yaml': stringify(secrets) });
  return { file, secrets };
}

function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(`${folder}/${name}`), { recursive: true });
    writeFileSync(`${folder}/${name}`, text);
  }
}

function timeFormat(cwd, format) {
  return timeClosely([DROVER, 'render', ...INPUTS, '--format', format, '--out', 'out'], { cwd, removing: 'out' });
}

function timeHelm(cwd, values, files) {
  rmSync(`${cwd}/chart`, { recursive: true, force: true });
  writeFiles(`${cwd}/chart`, { 'Chart.yaml': 'apiVersion: v2\nname: agent\nversion: 0.1.0\n', 'values.yaml': stringify(values), ...files });
  return timeClosely(['helm', 'template', 'chart'], { cwd }).ms;
}

/** Kustomize refuses repeated names, and its time grows with the square of their number, so it is stopped once it has lost. */
function timeKustomize(cwd, manifests, helm) {
  const objects = manifests.map((text, index) => text.replace(/^( {2}name: \S+)/gm, `$1-${index}`)).join('');
  writeFiles(`${cwd}/plain`, { 'all.yaml': objects, 'kustomization.yaml': 'resources: [all.yaml]\n' });
  const [command, timeout] = [['kustomize', 'build', 'plain'], Math.round(Math.max(2000, 3 * helm))];
  try {
    time(command, { cwd, timeout });
  } catch (error) {
    if (error.code !== 'ETIMEDOUT') throw error;
    return { 'kustomize build, stopped after': timeout };
  }
  return { 'kustomize build': timeClosely(command, { cwd }).ms };
}
