// Starts Drover as a page of its own, with the address's fragment as its route.
import init, { mount } from './drover-app.js';
import { watchFaults } from './recovery.js';

const status = /** @type {HTMLElement} */ (document.getElementById('status'));
const home = document.querySelector('meta[name="drover-host"]')?.getAttribute('content') ?? 'static';
const route = () => location.hash.slice(1);
const stopped = watchFaults(status);

let isLoaded = false;
try {
  const program = (await fetch('drover-app.bin')).body?.pipeThrough(new DecompressionStream('gzip'));
  await init({ module_or_path: new Response(program, { headers: { 'Content-Type': 'application/wasm' } }) });
  isLoaded = true;
  const app = mount(/** @type {HTMLElement} */ (document.getElementById('app')), {
    home,
    route: route(),
    navigate: (to, replace) => location[replace ? 'replace' : 'assign'](`#${to}`),
  });
  addEventListener('hashchange', () => app.show(route()));
  status.hidden = true;
} catch (error) {
  if (isLoaded) {
    stopped(error);
  } else {
    status.textContent = `Drover could not start: ${error}. Reload the page, or try a newer browser.`;
  }
}

if (home === 'static') {
  await navigator.serviceWorker?.register('service-worker.js');
}
