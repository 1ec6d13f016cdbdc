// Keeps a copy of the site for when the network is off. The network comes first, so a new release shows at once.
const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

// Several copies of the site may share one origin.
const CACHE = `drover ${worker.registration.scope}`;
const FILES = ['./', 'boot.js', 'drover-app.js', 'drover-app.bin', 'recovery.js', 'icon.svg', 'style/main.css'].map(
  (file) => new URL(file, worker.registration.scope).href,
);

worker.addEventListener('install', (event) => {
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(FILES)).then(() => worker.skipWaiting()));
});

worker.addEventListener('activate', (event) => event.waitUntil(worker.clients.claim()));

worker.addEventListener('fetch', (event) => {
  const { origin, pathname } = new URL(event.request.url);
  const file = origin + pathname.replace(/index\.html$/, '');
  if (FILES.includes(file)) {
    event.respondWith(newest(event.request, file));
  }
});

/**
 * @param {Request} request
 * @param {string} file
 * @returns {Promise<Response>}
 */
async function newest(request, file) {
  const cache = await caches.open(CACHE);
  const response = await fetch(request).catch(() => Response.error());
  if (response.ok) {
    void cache.put(file, response.clone());
  }
  const isDown = response.type === 'error' || response.status >= 500;
  return (isDown && (await cache.match(file, { ignoreVary: true }))) || response;
}
