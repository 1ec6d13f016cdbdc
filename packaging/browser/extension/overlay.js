// Shows Drover over Rancher's dashboard, on the cluster being viewed. The address and the history stay the dashboard's.

const ID = 'drover-overlay';

/**
 * @param {string} base The secret address of the extension's files, which keeps other sites from detecting it.
 * Chromium resolves relative imports against the public one, so there are none.
 */
export async function open(base) {
  /** @type {typeof import('./embed.js')} */
  const { embed, packaged } = await import(new URL('embed.js', base).href);
  if (document.getElementById(ID)) {
    return;
  }
  const overlay = document.body.appendChild(element('div', { id: ID }));
  const styles = element('link', { rel: 'stylesheet', href: new URL('overlay.css', base).href });
  const close = element('button', { textContent: 'Close' });
  const content = element('div', {});
  const dialog = element('dialog', { ariaLabel: 'Drover' }, element('header', {}, `Drover on ${location.host}`, close), content);
  overlay.attachShadow({ mode: 'open' }).append(styles, dialog);

  const source = { base, readProgram: () => packaged('drover-app_bg.wasm', base) };
  const app = embed(content, { route: '', navigate: (to) => app.show(to) }, source);
  void viewedCluster().then((id) => id && app.show(`/clusters/${id}`));

  // Escape would throw away an edit, so only the button closes.
  dialog.setAttribute('closedby', 'none');
  close.addEventListener('click', () => app.mayLeave() && dialog.close());
  dialog.addEventListener('close', () => {
    app.unmount();
    overlay.remove();
  });
  dialog.showModal();
}

/**
 * The explorer's addresses hold the cluster's id. Cluster Management's hold the name of its provisioning object.
 * @returns {Promise<string | undefined>}
 */
async function viewedCluster() {
  const [, , section, cluster, , kind, namespace, name] = location.pathname.split('/');
  if (section !== 'c') {
    return undefined;
  }
  if (kind === 'provisioning.cattle.io.cluster' && name) {
    const reading = fetch(`/v1/${kind}s/${namespace}/${name}`, { headers: { Accept: 'application/json' } });
    return reading.then((response) => response.json()).then((found) => found.status?.clusterName, () => undefined);
  }
  return cluster === '_' ? undefined : cluster;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
