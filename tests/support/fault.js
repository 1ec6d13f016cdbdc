// Makes the WebAssembly trap, with no help from the product, and follows the way back from that.
import { parse } from 'yaml';
import { download, expect, field, press, step } from './page.js';

/**
 * Drover panics when the browser refuses it an element. This browser refuses list items, such as a problem or a step,
 * while the draft or an edit has a certain name. So the edit traps only if it was stored before anything was drawn for it.
 */
export const refuseElements = (page) =>
  page.addInitScript(() => {
    const { createElement } = Document.prototype;
    Document.prototype.createElement = function (tag, ...rest) {
      const kept = `${sessionStorage.getItem('drover.draft.v1')} ${document.getElementById('app')?.dataset.unsavedCShpus}`;
      if (tag === 'li' && kept.includes('Fatal!')) {
        throw new Error('refused');
      }
      return createElement.call(this, tag, ...rest);
    };
    // These traps are wanted, so they are not reported as faults of the test.
    addEventListener('error', (event) => event.error instanceof WebAssembly.RuntimeError && event.preventDefault());
  });

/** Starts at the wizard's details, filled without a problem. `reopen` shows the wizard after a reload. */
export async function expectRecovery(page, reopen = () => {}) {
  const status = page.getByRole('status').filter({ hasText: 'Drover stopped (RuntimeError: unreachable)' });
  const name = async () => parse(await download(page, 'Download the draft')).clusters[0].name;
  await expect(page.getByText('Needed before anything is generated')).toHaveCount(0);
  await field(page, 'Name').fill('Fatal!');
  await expect(status).toBeInViewport();
  expect(await name()).toBe('Fatal!');

  await page.reload();
  await reopen();
  await expect(status).toBeInViewport();
  await expect(status.getByRole('button', { name: 'Discard the draft and reload' })).toBeDisabled();
  expect(await name()).toBe('Fatal!');
  await Promise.all([page.waitForEvent('load'), press(page, 'Discard the draft and reload')]);
  await reopen();
  await step(page, 'Details');
  await expect(field(page, 'Name')).toHaveValue('');
}
