// Starts the offline wizard in the extension's own tab. It takes the place of the site's script of this name, since
// an extension's page may not register a service worker.
import init, { mount } from './drover-app.js';

await init();
const app = mount(/** @type {HTMLElement} */ (document.getElementById('app')), {
  home: 'static',
  route: location.hash.slice(1),
  navigate: (to) => (location.hash = to),
});
addEventListener('hashchange', () => app.show(location.hash.slice(1)));
document.getElementById('status')?.remove();
