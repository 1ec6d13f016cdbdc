// Loads plugins as Rancher's dashboard does, records what they register, and shows a component of theirs on request.
const { createApp, h, nextTick, shallowRef } = window.Vue;

const calls = [];
const shown = shallowRef();
const currentRoute = shallowRef({ query: {} });
const router = { currentRoute, push: (to) => (currentRoute.value = to), beforeEach: () => () => {} };
const app = createApp({ render: () => shown.value && h(...shown.value) });
app.config.globalProperties.$router = router;
app.mount('main');

const plugin = { environment: location.search === '?2.10' ? undefined : {} };
for (const method of ['addRoute', 'addProduct', 'addAction', 'addTab', 'register']) {
  plugin[method] = (...args) => calls.push({ method, args, name: plugin.metadata?.name });
}
for (const { name, version } of Object.values((await (await fetch('/v1/uiplugins')).json()).entries)) {
  const id = `${name}-${version}`;
  const src = `/v1/uiplugins/${name}/${version}/plugin/${id}.umd.min.js`;
  await new Promise((onload) => document.head.append(Object.assign(document.createElement('script'), { id, src, onload })));
  window[id].default(plugin);
}

const registered = (wanted) => calls.find(({ method }) => method === wanted)?.args.at(-1);
const show = (view) => ((shown.value = view), nextTick());
window.host = {
  calls,
  router,
  registered,
  async showPage(at) {
    router.push({ name: registered('addRoute').name, query: { at } });
    await show([await registered('addRoute').component()]);
  },
  showTab: async (resource) => show([await registered('addTab').component(), { resource }]),
  leave: () => show(undefined),
};
