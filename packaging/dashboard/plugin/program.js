// Reads Drover's WebAssembly. Rancher serves a plugin's files uncompressed and forbids caching them, so the file is
// gzipped, named after its content, and kept in Cache Storage.
import { packaged } from './embed.js';

export async function readProgram() {
  const { program } = await (await packaged('package.json', import.meta.url)).json();
  const address = new URL(program, import.meta.url);
  // A browser may refuse storage. That costs only another download.
  const cache = await caches.open('drover').catch(() => undefined);
  const kept = await cache?.match(address);
  if (kept) {
    return kept.arrayBuffer();
  }
  // Rancher stores an error page as if it were the file. That fails to inflate, and so is never kept.
  const inflated = (await packaged(program, import.meta.url)).body?.pipeThrough(new DecompressionStream('gzip'));
  const bytes = await new Response(inflated).arrayBuffer().catch(() => {
    throw new Error(`${program} arrived damaged`);
  });
  if (cache) {
    await keepOnly(cache, address, bytes).catch(console.warn);
  }
  return bytes;
}

/**
 * @param {Cache} cache
 * @param {URL} address
 * @param {ArrayBuffer} bytes
 */
async function keepOnly(cache, address, bytes) {
  await Promise.all((await cache.keys()).map((older) => cache.delete(older)));
  await cache.put(address, new Response(bytes));
}
