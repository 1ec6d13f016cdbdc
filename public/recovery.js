// What the user is offered when Drover stops. It needs nothing of the WebAssembly, which a draft could stop at every start.

// `src/wizard/storage.rs` writes the draft.
const KEY = 'drover.draft.v1';

/**
 * Reports in `status` whenever the WebAssembly traps. The result reports any other error that stops Drover.
 * @param {HTMLElement} status
 * @param {AbortSignal} [signal]
 */
export function watchFaults(status, signal) {
  let reported = '';
  const stopped = (/** @type {unknown} */ error) => {
    // One fault often causes more, which must not take the buttons from under the user.
    if (!reported) {
      reported = `Drover stopped (${error}). Reload the page to try again.`;
      status.replaceChildren(reported, ...offerDraft());
      status.hidden = false;
      status.scrollIntoView({ block: 'nearest' });
    }
  };
  const trapped = (/** @type {unknown} */ error) => error instanceof WebAssembly.RuntimeError && stopped(error);
  addEventListener('error', ({ error }) => trapped(error), { signal });
  addEventListener('unhandledrejection', ({ reason }) => trapped(reason), { signal });
  return stopped;
}

/** The draft can be discarded only once it has been downloaded. */
function offerDraft() {
  const file = storedFile();
  if (!file) {
    return [];
  }
  const discard = button('Discard the draft and reload', () => {
    [sessionStorage, localStorage].forEach((storage) => storage.removeItem(KEY));
    location.reload();
  });
  const download = button('Download the draft', () => {
    const href = URL.createObjectURL(new Blob([file], { type: 'application/octet-stream' }));
    Object.assign(document.createElement('a'), { href, download: 'clusters.yaml' }).click();
    discard.disabled = false;
  });
  discard.disabled = true;
  const actions = Object.assign(document.createElement('span'), { className: 'drover actions recovery' });
  actions.append(download, discard);
  return [' Your draft is kept, without its secrets. If Drover stops again, download the draft and then discard it.', actions];
}

/** @returns {string | undefined} */
function storedFile() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? '{}').file;
  } catch {
    // Drover cannot read such a draft either, and starts without it.
    return undefined;
  }
}

/**
 * @param {string} textContent
 * @param {() => void} onclick
 */
function button(textContent, onclick) {
  return Object.assign(document.createElement('button'), { type: 'button', textContent, onclick });
}
