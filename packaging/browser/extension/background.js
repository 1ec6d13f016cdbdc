// Answers the toolbar button. The click is the only grant: it opens that one tab to the extension, until the tab
// leaves its origin.

chrome.action.onClicked.addListener(async (tab) => {
  if (!(await openOverDashboard(tab))) {
    await chrome.tabs.create({ url: 'index.html', index: tab.index + 1 });
  }
});

/**
 * Drover runs as part of the dashboard's page, so the browser sends the login and the extension never sees it.
 * Rancher also refuses WebSockets and writes that come from any other origin.
 * @param {chrome.tabs.Tab} tab
 */
async function openOverDashboard({ id, url }) {
  if (id === undefined || !/^https:\/\/[^/]+\/dashboard\//.test(url ?? '')) {
    return false;
  }
  const args = /** @type {[string]} */ ([chrome.runtime.getURL('overlay.js')]);
  // Chromium may report the click before its grant has reached the tab. A tab that shows an error page never takes it.
  for (let attempt = 0; attempt < 10; attempt++) {
    try {
      const [{ result }] = await chrome.scripting.executeScript({ target: { tabId: id }, world: 'MAIN', func: openInPage, args });
      return result === true;
    } catch {
      await new Promise((resolve) => setTimeout(resolve, 200));
    }
  }
  return false;
}

/**
 * Runs in the tab. Other products have a `/dashboard/` too, so it first asks whether this is Rancher.
 * @param {string} overlay
 */
async function openInPage(overlay) {
  const answer = await fetch('/rancherversion').then((response) => response.json()).catch(() => undefined);
  if (typeof answer?.Version !== 'string') {
    return false;
  }
  await (await import(overlay)).open(overlay);
  return true;
}
