// Tells Rancher's dashboard where Drover appears. Every page waits for this file, so it loads nothing more.
(() => {
  const { id, src } = /** @type {HTMLScriptElement} */ (document.currentScript);
  const icon = new URL('icon.svg', src).href;
  const page = { name: 'c-cluster-manager-drover', params: { cluster: '_' } };
  const clusters = { resource: ['provisioning.cattle.io.cluster'] };
  const at = (/** @type {string} */ route) => ({ ...page, query: { at: route } });
  // From 2.15 a row may be a management cluster. A new provisioning cluster has no id yet.
  const idOf = (/** @type {Rancher.Cluster} */ row) => (row.type === clusters.resource[0] ? row.status?.clusterName : row.id);
  const failure = { render: () => window.Vue.h('p', 'Drover could not load. Reload the page to try again.') };
  const lazy = (/** @type {string} */ name) => () =>
    import(new URL('views.js', src).href).then((views) => views[name], () => failure);

  /** @param {Rancher.Plugin} plugin */
  function register(plugin) {
    // Routes record the name, so it comes first.
    plugin.metadata = { name: 'drover', version: id.replace('drover-', ''), description: 'Drover', icon };
    plugin.addRoute('default', { name: page.name, path: '/c/:cluster/manager/drover', component: lazy('Page') });
    plugin.addProduct({
      init(_, store) {
        const menu = plugin.DSL(store, 'manager');
        menu.virtualType({ name: 'drover', label: 'Drover', namespaced: false, weight: 98, route: page });
        menu.basicType(['drover']);
      },
    });
    plugin.addAction('table-action', clusters, {
      label: 'Edit Agents',
      icon: 'icon icon-gear',
      multiple: true,
      enabled: (row) => Boolean(idOf(row)),
      invoke(_, rows) {
        const ids = rows.map(idOf);
        rows[0].currentRouter().push(at(ids.length === 1 ? `/clusters/${ids}` : `/clusters?ids=${ids}`));
      },
    });
    // A dashboard that knows the second place ignores the first. The weight keeps the tab from being the default.
    for (const place of ['tab', 'resource-detail-page']) {
      const tab = { name: 'drover', label: 'Agents', weight: -100, showHeader: false, component: lazy('Tab') };
      plugin.addTab(place, { ...clusters, mode: ['detail'] }, tab);
    }
    // 2.10 has no `environment`, and would put the card under Create.
    if (plugin.environment) {
      plugin.register('provisioner', 'drover', class {
        id = 'drover';
        label = 'Drover';
        icon = icon;
        group = 'custom';
        showImport = true;
        hideCreate = true;
        link = at('/add/route');
      });
    }
  }

  Object.assign(window, { [id]: { default: register } });
})();
