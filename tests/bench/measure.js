// Timing, reporting and seeded inputs.
import { execFileSync } from 'node:child_process';
import { createHash, randomInt } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

export const SEED = process.env.BENCH_SEED ?? String(randomInt(1e9));
export const DROVER = resolve(process.env.DROVER ?? 'target/release/drover');

/** Hexadecimal digits that follow from the seed and `label`. */
export const word = (label, length) => createHash('sha256').update(`${SEED} ${label}`).digest('hex').slice(0, length);
export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
export const duration = (ms) => (ms < 1000 ? `${ms.toPrecision(ms < 100 ? 2 : 3)} ms` : `${(ms / 1000).toFixed(1)} s`);

/** The median wall time of a command, in milliseconds. `prepare` runs untimed before each try. */
export function time([program, ...args], { tries = 1, prepare, ...options } = {}) {
  const once = () => {
    prepare?.();
    const start = performance.now();
    execFileSync(program, args, { stdio: ['ignore', 'ignore', 'pipe'], maxBuffer: 1 << 28, ...options });
    return performance.now() - start;
  };
  return percentile(Array.from({ length: tries }, once), 0.5);
}

/**
 * The median wall time of a command in milliseconds, and its peak memory in megabytes. Node takes longer to start a
 * process than a short command takes to run, so hyperfine does it. It runs the command for about half a second, or
 * once if that is longer. `removing` is a folder to delete before each run, and `status` an exit status to accept.
 */
export function timeClosely(command, { cwd, removing, status, ...options }) {
  const runs = (count) => {
    const flags = [...(removing ? ['--prepare', `rm -rf ${removing}`] : []), ...(status ? [`--ignore-failure=${status}`] : [])];
    const line = command.map((part) => JSON.stringify(part)).join(' ');
    time(['hyperfine', '--shell=none', `--runs=${count}`, '--export-json=timed.json', ...flags, line], { cwd, ...options });
    const [result] = JSON.parse(readFileSync(`${cwd}/timed.json`, 'utf8')).results;
    return { ms: result.median * 1000, megabytes: Math.round(Math.max(...result.memory_usage_byte) / 1e6) };
  };
  const first = runs(1);
  return first.ms > 500 ? first : runs(Math.min(101, Math.max(3, Math.round(500 / first.ms))));
}

/** A number with its noun, such as `1 cluster` or `1,000 clusters`. */
export const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** Every row so far, for `target/bench.json`. */
export const rows = [];

/**
 * Prints and records one result. `ours` and each of `peers` (by name) are milliseconds, and `note` is free text.
 * `target` is how many times faster than the quickest peer Drover should be. The rows that have one are charted.
 */
export function row(work, ours, peers = {}, note = '', target = undefined) {
  const times = Object.keys(peers).length ? Math.min(...Object.values(peers)) / ours : undefined;
  rows.push({ work, ours, peers, times, target, note });
  const others = Object.entries(peers).map(([name, ms]) => `${name}: ${duration(ms)} (${(ms / ours).toFixed(1)}×)`);
  const verdict = target ? `${target}×: ${times >= target ? 'met' : 'missed'}` : '';
  console.log(`| ${work} | ${[duration(ours), note].filter(Boolean).join(', ')} | ${others.join('; ')} | ${verdict} |`);
}

/** A cluster file and its secrets, with settings as varied as a real estate's. */
export function estate(count) {
  const clusters = Array.from({ length: count }, (_, index) => ({
    name: `site-${word(index, 4)}-${index}`,
    route: 'import',
    id: `c-${index.toString(36).padStart(5, '0')}`,
    labels: { env: ['prod', 'test'][index % 2], region: word(`region ${index}`, 2) },
    agentEnvVars: [{ name: 'SITE', value: `site ${word(`site ${index}`, 8)}` }],
    clusterAgent: {
      appendTolerations: [{ key: 'dedicated', operator: 'Equal', value: `pool-${word(`pool ${index}`, 3)}`, effect: 'NoSchedule' }],
      overrideResourceRequirements: { requests: { cpu: `${101 + (index % 400)}m`, memory: '512Mi' } },
    },
  }));
  const rancher = { url: 'https://rancher.example.com', version: 'v2.15.0', settings: { 'agent-tls-mode': 'system-store' } };
  const secrets = Object.fromEntries(clusters.map(({ name }) => [name, { token: word(`token ${name}`, 54) }]));
  return { file: { version: 1, rancher, clusters }, secrets };
}
