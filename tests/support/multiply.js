// Makes thousands of clusters out of one, in the browser, since the test bed takes minutes to start so many.

const LISTS = /\/v1\/(management|fleet)\.cattle\.io\.clusters\?/;

/** `object`, which is the sample `shop-us` or its Fleet cluster, as the cluster `site-NUMBER`. */
export function copy(object, number) {
  const text = JSON.stringify(object).replaceAll('c-shpus', `c-${String(number).padStart(5, '0')}`);
  return JSON.parse(text.replaceAll('shop-us', `site-${number}`).replace('"prod"', number % 2 ? '"prod"' : '"test"'));
}

/** Answers the page's lists with `count` copies of `shop-us`. All but the first rows wait for `gate`. */
export async function multiply(page, count, gate) {
  await page.route(LISTS, async (route) => {
    const address = new URL(route.request().url());
    const first = Number(address.searchParams.get('pagesize'));
    address.searchParams.delete('pagesize');
    const list = await (await route.fetch({ url: address.href })).json();
    const sample = list.data.find(({ id }) => id.endsWith('c-shpus'));
    if (!first) {
      await gate;
    }
    await route.fulfill({ json: { ...list, data: Array.from({ length: first || count }, (_, index) => copy(sample, index + 1)) } });
  });
}
