// Starts the offline wizard in the extension's own tab. It takes the place of the site's script of this name, since
// an extension's page may not register a service worker.
import init, { mount } from './drover-app.js';
import { watchFaults } from './recovery.js';

const status = /** @type {HTMLElement} */ (document.getElementById('status'));
watchFaults(status);

await init();
const app = mount(/** @type {HTMLElement} */ (document.getElementById('app')), {
  home: 'static',
  route: location.hash.slice(1),
  navigate: (to, replace) => location[replace ? 'replace' : 'assign'](`#${to}`),
});
addEventListener('hashchange', () => app.show(location.hash.slice(1)));
status.hidden = true;
