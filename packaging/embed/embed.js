// Runs Drover inside a page of Rancher's dashboard, apart from its styles and hotkeys, and in its theme.

/** @typedef {Pick<import('./drover-app.js').HostOptions, 'route' | 'navigate'>} Routing */
/** @typedef {{ base: string, readProgram(): Promise<BufferSource | Response> }} Source The packaged files. */

/** @type {ReturnType<typeof load> | undefined} */
let loading;

/**
 * Returns at once. A failure is shown inside `node`, and never thrown at the dashboard.
 * @param {HTMLElement} node
 * @param {Routing} routing
 * @param {Source} source
 */
export function embed(node, { route, navigate }, source) {
  const root = node.attachShadow({ mode: 'open' });
  const status = root.appendChild(Object.assign(document.createElement('p'), { role: 'status' }));
  const leaving = new AbortController();
  const { signal } = leaving;
  /** @type {import('./drover-app.js').Mounted | undefined} */
  let app;

  const say = (/** @type {string} */ message) => Object.assign(status, { textContent: message, hidden: !message });
  const guarded = (/** @type {() => void} */ work) => {
    try {
      work();
    } catch (error) {
      stopped(error);
    }
  };
  /** @type {(error: unknown) => void} */
  let stopped = (error) => say(`Drover could not load (${error}). Reload the page to try again.`);

  say('Loading Drover…');
  followTheme(node, signal);
  keepTyping(root, signal);
  (loading ??= load(source))
    .then(({ mount, watchFaults, styles }) => {
      if (!signal.aborted) {
        stopped = watchFaults(status, signal);
        root.adoptedStyleSheets = [styles];
        app = mount(root.appendChild(document.createElement('div')), { home: 'dashboard', route, navigate });
        say('');
      }
    })
    .catch((error) => {
      loading = undefined;
      stopped(error);
    });

  return {
    show(/** @type {string} */ to) {
      route = to;
      guarded(() => app?.show(to));
    },
    /** Asks the user, if leaving would lose work or hide a rollout. */
    mayLeave() {
      let warning;
      guarded(() => (warning = app?.warning()));
      return !warning || confirm(`${warning}Leave Drover?`);
    },
    unmount() {
      leaving.abort();
      guarded(() => app?.unmount());
      app = undefined;
    },
  };
}

/**
 * @param {string} name
 * @param {string} base
 */
export async function packaged(name, base) {
  const response = await fetch(new URL(name, base));
  if (!response.ok) {
    throw new Error(`${name} gave status ${response.status}`);
  }
  return response;
}

/** @param {Source} source */
async function load({ base, readProgram }) {
  const [{ default: init, mount }, { watchFaults }, program, styles] = await Promise.all([
    /** @type {Promise<typeof import('./drover-app.js')>} */ (import(new URL('drover-app.js', base).href)),
    /** @type {Promise<typeof import('./recovery.js')>} */ (import(new URL('recovery.js', base).href)),
    readProgram(),
    packaged('embed.css', base).then(async (response) => new CSSStyleSheet().replace(await response.text())),
  ]);
  await init({ module_or_path: program });
  return { mount, watchFaults, styles };
}

/**
 * The dashboard's colours are inherited. Drover's own, and the browser's controls, follow `color-scheme`.
 * @param {HTMLElement} node
 * @param {AbortSignal} signal
 */
function followTheme(node, signal) {
  const follow = () => (node.style.colorScheme = document.body.classList.contains('theme-dark') ? 'dark' : 'light');
  const observer = new MutationObserver(follow);
  observer.observe(document.body, { attributeFilter: ['class'] });
  signal.addEventListener('abort', () => observer.disconnect());
  follow();
}

/**
 * The dashboard takes characters such as the backtick for hotkeys unless a field has the focus, and cannot see a
 * field in a shadow root. It listens on the document, so characters typed into a field are stopped before that.
 * @param {ShadowRoot} root
 * @param {AbortSignal} signal
 */
function keepTyping(root, signal) {
  const keep = (/** @type {KeyboardEvent} */ event) => {
    if (event.key?.length === 1 && root.activeElement?.matches('input, textarea, select')) {
      event.stopPropagation();
    }
  };
  addEventListener('keydown', keep, { capture: true, signal });
  addEventListener('keyup', keep, { capture: true, signal });
}
