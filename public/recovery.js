// What the user is offered when Drover stops. It needs nothing of the WebAssembly, which a draft could stop at every start.

// `src/wizard/storage.rs` writes the draft.
const KEY = 'drover.draft.v1';
// `src/host.rs` leaves the unsaved edits to each cluster in such an attribute, on the element beside the status.
const UNSAVED = 'data-unsaved-';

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
      status.replaceChildren(reported, ...offerEdits(status), ...offerDraft());
      status.hidden = false;
      status.scrollIntoView({ block: 'nearest' });
    }
  };
  const trapped = (/** @type {unknown} */ error) => error instanceof WebAssembly.RuntimeError && stopped(error);
  addEventListener('error', ({ error }) => trapped(error), { signal });
  addEventListener('unhandledrejection', ({ reason }) => trapped(reason), { signal });
  return stopped;
}

/** @param {HTMLElement} status */
function offerEdits(status) {
  const attributes = [...(status.parentNode?.children ?? [])].flatMap((element) => [...element.attributes]);
  const downloads = attributes.filter(({ name }) => name.startsWith(UNSAVED)).map(({ name, value }) => {
    const id = name.slice(UNSAVED.length);
    return button(`Download the edits to ${id}`, () => save(`${id}.yaml`, value));
  });
  return downloads.length ? [' That loses your unsaved edits, so first download them as a cluster file.', actions(...downloads)] : [];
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
    save('clusters.yaml', file);
    discard.disabled = false;
  });
  discard.disabled = true;
  return [' Your draft is kept, without its secrets. If Drover stops again, download the draft and then discard it.', actions(download, discard)];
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
 * @param {string} download
 * @param {string} text
 */
function save(download, text) {
  const href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download }).click();
}

/** @param {...HTMLElement} buttons */
function actions(...buttons) {
  const row = Object.assign(document.createElement('span'), { className: 'drover actions recovery' });
  row.append(...buttons);
  return row;
}

/**
 * @param {string} textContent
 * @param {() => void} onclick
 */
function button(textContent, onclick) {
  return Object.assign(document.createElement('button'), { type: 'button', textContent, onclick });
}
