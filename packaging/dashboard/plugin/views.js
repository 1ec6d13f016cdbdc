// The Vue components that hold Drover: a page in Cluster Management, and a tab on a cluster.
import { embed } from './embed.js';
import { readProgram } from './program.js';

const { getCurrentInstance, h, onBeforeUnmount, onMounted, ref, watch } = window.Vue;
const PAGE = 'c-cluster-manager-drover';

/** The dashboard remounts a page when its path changes, so Drover's route is in the query. */
export const Page = { setup: page };

/** The tab keeps its route in memory, since the address is the cluster's. Anything else opens the page. */
export const Tab = { props: ['resource'], setup: tab };

function page() {
  const router = useRouter();
  const route = () => String(router.currentRoute.value.query.at ?? '');
  const drover = useDrover((to, replace) => router.push({ ...pageAt(to), replace }));
  onMounted(() => drover.show(route()));
  watch(router.currentRoute, ({ name }) => name === PAGE && drover.show(route()));
  return drover.render;
}

/** @param {{ resource: Rancher.Cluster }} props */
function tab(props) {
  const router = useRouter();
  const id = () => props.resource.status?.clusterName;
  const isOwn = (/** @type {string} */ to) => to.split(/[/?]/, 3).join('/') === `/clusters/${id()}`;
  const drover = useDrover((to) => void (isOwn(to) ? drover.show(to) : router.push(pageAt(to))));

  // The dashboard mounts its tabs while they are hidden, and a hidden element has no width.
  const wasShown = ref(false);
  const observer = new ResizeObserver(([{ contentRect }]) => (wasShown.value ||= contentRect.width > 0));
  onMounted(() => observer.observe(drover.node.value));
  onBeforeUnmount(() => observer.disconnect());
  watch([wasShown, id], () => wasShown.value && id() && drover.show(`/clusters/${id()}`));
  return drover.render;
}

/**
 * Starts Drover at the first `show`, and stops it with the component.
 * @param {(route: string, replace: boolean) => void} navigate
 */
function useDrover(navigate) {
  const node = ref();
  /** @type {ReturnType<typeof embed> | undefined} */
  let app;
  // A change of query or of tab keeps the component.
  const stopAsking = useRouter().beforeEach((to, from) => to.path === from.path || (app?.mayLeave() ?? true));
  onBeforeUnmount(() => {
    stopAsking();
    app?.unmount();
  });
  return {
    node,
    render: () => h('div', { ref: node, 'data-testid': 'drover' }),
    show(/** @type {string} */ route) {
      app?.show(route);
      app ??= embed(node.value, { route, navigate }, { base: import.meta.url, readProgram });
    },
  };
}

/** @returns {Rancher.Router} */
function useRouter() {
  return getCurrentInstance()?.appContext.config.globalProperties.$router;
}

/** @param {string} route */
function pageAt(route) {
  return { name: PAGE, params: { cluster: '_' }, query: { at: route } };
}
