// Timing and memory, as the browser itself sees them.
import { percentile } from './measure.js';

/** Runs in every page. It notes the first frame in which each thing is there, since `marks` was last emptied. */
export function keepMarks() {
  const drover = (selector) => (document.querySelector('div[data-testid=drover]')?.shadowRoot ?? document).querySelector(selector);
  const tests = {
    question: () => drover('.drover input[type=radio]'),
    droverRows: () => drover('.estate tbody tr'),
    droverAll: () => drover('.estate table')?.ariaRowCount > 1,
    stockRows: () => document.querySelector('tr.main-row a[href*="/c/"]'),
  };
  window.marks = {};
  const look = () => {
    Object.entries(tests).forEach(([name, test]) => (window.marks[name] ??= test() ? performance.now() : undefined));
    requestAnimationFrame(look);
  };
  requestAnimationFrame(look);
}

/** The milliseconds from the start of the navigation to a mark of `keepMarks`. */
export async function reached(page, mark) {
  return (await page.waitForFunction((mark) => window.marks[mark], mark, { polling: 100 })).jsonValue();
}

/** The median of each number that `measure` gives. */
export async function medians(tries, measure) {
  const results = [];
  while (results.length < tries) results.push(await measure());
  return Object.fromEntries(Object.keys(results[0]).map((key) => [key, percentile(results.map((result) => result[key]), 0.5)]));
}

/** The megabytes that a page holds after a collection: its script's heap and buffers, its DOM, and all WebAssembly memory. */
export async function megabytes(page) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('HeapProfiler.collectGarbage');
  const { usedSize, embedderHeapUsedSize, backingStorageSize } = await devtools.send('Runtime.getHeapUsage');
  const { result: prototype } = await devtools.send('Runtime.evaluate', { expression: 'WebAssembly.Memory.prototype' });
  const { objects } = await devtools.send('Runtime.queryObjects', { prototypeObjectId: prototype.objectId });
  const functionDeclaration = 'function () { return this.reduce((sum, memory) => sum + memory.buffer.byteLength, 0); }';
  const { result } = await devtools.send('Runtime.callFunctionOn', { objectId: objects.objectId, functionDeclaration });
  return (usedSize + embedderHeapUsedSize + backingStorageSize + result.value) / 1e6;
}

/** The 95th percentile of the time from giving `input` each of `values` to the layout of the changed `output`. */
export async function keystrokes(input, output, values) {
  const type = async (input, [output, values]) => {
    const times = [];
    for (const value of values) {
      await new Promise((resolve) => setTimeout(resolve, 60));
      const start = performance.now();
      const observed = Promise.withResolvers();
      const observer = new MutationObserver(observed.resolve);
      observer.observe(output, { characterData: true, childList: true, subtree: true });
      input.value = value;
      input.dispatchEvent(new Event('input', { bubbles: true }));
      await observed.promise;
      observer.disconnect();
      // The rest of the update may be queued behind the first change. A new task comes after all of it.
      await scheduler.postTask(() => {}, { priority: 'user-blocking' });
      output.getBoundingClientRect();
      times.push(performance.now() - start);
    }
    return times;
  };
  return percentile(await input.evaluate(type, [await output.elementHandle(), values]), 0.95);
}
