// Starts Drover as a page of its own, with the address's fragment as its route.
import init, { mount } from './drover-app.js';

const status = /** @type {HTMLElement} */ (document.getElementById('status'));
const home = document.querySelector('meta[name="drover-host"]')?.getAttribute('content') ?? 'static';
const route = () => location.hash.slice(1);

addEventListener('error', (event) => {
  if (event.error instanceof WebAssembly.RuntimeError) {
    report('Drover stopped because of a fault. Reload the page: your draft is kept, without its secrets.');
  }
});

try {
  const program = (await fetch('drover-app.bin')).body?.pipeThrough(new DecompressionStream('gzip'));
  await init({ module_or_path: new Response(program, { headers: { 'Content-Type': 'application/wasm' } }) });
  const app = mount(/** @type {HTMLElement} */ (document.getElementById('app')), {
    home,
    route: route(),
    navigate: (/** @type {string} */ to) => location.assign(`#${to}`),
  });
  addEventListener('hashchange', () => app.show(route()));
  status.hidden = true;
} catch (error) {
  report(`Drover could not start: ${error}. Reload the page, or try a newer browser.`);
}

if (home === 'static') {
  await navigator.serviceWorker?.register('service-worker.js');
}

/** @param {string} message */
function report(message) {
  status.textContent = message;
  status.hidden = false;
}
