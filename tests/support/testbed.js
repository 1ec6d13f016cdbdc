// Starts the stand-in for Rancher, and controls it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { request } from '@playwright/test';

export async function firstLine(child, stream, pattern = /./) {
  const found = new Promise((resolve) => createInterface(stream).on('line', (line) => pattern.test(line) && resolve(line)));
  const ended = once(child, 'exit').then(([code]) => new Error(`${child.spawnfile} ended with status ${code}`));
  const line = await Promise.race([found, ended]);
  if (line instanceof Error) {
    throw line;
  }
  return line;
}

export async function startTestbed(...options) {
  const child = spawn(process.env.DROVER_TESTBED ?? 'target/debug/testbed', options, { stdio: ['pipe', 'pipe', 'inherit'] });
  const facts = JSON.parse(await firstLine(child, child.stdout));
  const extraHTTPHeaders = { Authorization: `Bearer ${facts.adminToken}` };
  const admin = await request.newContext({ baseURL: facts.url, ignoreHTTPSErrors: true, userAgent: 'test', extraHTTPHeaders });
  const call = async (method, path, data, headers) => {
    const response = await admin.fetch(path, { method, data, headers, timeout: 0 });
    const text = await response.text();
    if (!response.ok()) {
      throw new Error(`${method} ${path}: ${response.status()} ${text}`);
    }
    return text && JSON.parse(text);
  };
  return {
    ...facts,
    call,
    get: (path) => call('GET', path),
    patch: (path, data) => call('PATCH', path, data, { 'Content-Type': 'application/merge-patch+json' }),
    control: (path, data) => call('POST', `/testbed/${path}`, data),
    async stop() {
      await admin.dispose();
      child.stdin.end();
      await once(child, 'exit');
    },
  };
}
