// Draws the manual's chart from the rows that have a target: `node tests/bench/chart.js [RESULTS...]`.
// It reads `target/bench.json` unless files are named. Of rows with the same title, the last counts.
import { readFileSync, writeFileSync } from 'node:fs';
import { duration } from './measure.js';

const [WIDTH, MARGIN, TOP, STEP] = [720, 20, 64, 46];
const BAR = { width: WIDTH - 2 * MARGIN - 70, height: 14 };

const paths = process.argv.length > 2 ? process.argv.slice(2) : ['target/bench.json'];
const all = paths.flatMap((path) => JSON.parse(readFileSync(path, 'utf8')).rows);
const rows = [...new Map(all.filter((row) => row.target && row.times).map((row) => [row.work, row])).values()];
if (rows.length === 0) throw new Error(`no row of ${paths.join(', ')} has a target`);

const most = Math.max(...rows.flatMap((row) => [row.times, row.target]));
const x = (times) => Math.round(MARGIN + (BAR.width * times) / most);
const escape = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const height = TOP + rows.length * STEP + 4;

function draw({ work, ours, peers, times, target }, index) {
  const y = TOP + index * STEP;
  const [peer, theirs] = Object.entries(peers).reduce((best, other) => (other[1] < best[1] ? other : best));
  const isMet = times >= target;
  return `  <text x="${MARGIN}" y="${y + 10}">${escape(work)} <tspan class="quiet">${duration(ours)}; ${escape(peer)} ${duration(theirs)}</tspan></text>
  <rect class="${isMet ? 'met' : 'missed'}" x="${MARGIN}" y="${y + 18}" width="${x(times) - MARGIN}" height="${BAR.height}" rx="2"/>
  <path class="target" d="M${x(target)} ${y + 15}v${BAR.height + 6}"/>
  <text x="${x(Math.max(times, target)) + 8}" y="${y + 30}" font-weight="600">${times.toFixed(times < 20 ? 1 : 0)}×${isMet ? '' : `, short of ${target}×`}</text>`;
}

// The chart brings its own background, since a page's theme need not be the browser's.
writeFileSync('docs/images/speed.svg', `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" height="${height}" role="img">
  <title>How many times faster Drover is than its quickest peer</title>
  <style>
    svg { --paper: #fff; --ink: #1f2328; --quiet: #59636e; --met: #4c8fe0; --missed: #d98a1f; font: 13px system-ui, sans-serif }
    @media (prefers-color-scheme: dark) { svg { --paper: #151b23; --ink: #f0f6fc; --quiet: #9ea7b3; --met: #3874c4; --missed: #b57314 } }
    text { fill: var(--ink) } .paper { fill: var(--paper) } .quiet { fill: var(--quiet) }
    .met { fill: var(--met) } .missed { fill: var(--missed) } .target { stroke: var(--ink); stroke-width: 2 }
  </style>
  <rect class="paper" width="${WIDTH}" height="${height}" rx="8"/>
  <text x="${MARGIN}" y="34" font-size="16" font-weight="600">Times faster than the quickest peer</text>
  <path class="target" d="M${WIDTH - 76} 20v20"/>
  <text class="quiet" x="${WIDTH - 68}" y="34">Target</text>
${rows.map(draw).join('\n')}
</svg>
`);
