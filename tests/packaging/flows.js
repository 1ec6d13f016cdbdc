// What a user does in a connected Drover, wherever it is embedded. `drover` is the element that holds it.
import { parseAllDocuments } from 'yaml';
import { expect, field, pick, press, step } from '../support/page.js';

const CLUSTERS = '/apis/management.cattle.io/v3/clusters';

/** Imports a cluster from the wizard's first step, and returns its id. */
export async function importCluster(drover, rancher, name) {
  await press(drover, 'Skip the questions: I know my route');
  await pick(drover, /^Import/);
  await press(drover, 'Continue');
  await field(drover, 'Name').fill(name);
  await step(drover, 'Finish');
  await press(drover, 'Create in Rancher');
  const [file] = await Promise.all([drover.page().waitForEvent('download'), press(drover, `Download ${name}.agent.yaml`)]);
  const manifest = Buffer.concat(await (await file.createReadStream()).toArray()).toString();
  expect(parseAllDocuments(manifest).map((object) => object.get('kind'))).toEqual(expect.arrayContaining(['Deployment', 'Secret']));
  const made = (await rancher.get(CLUSTERS)).items.filter(({ spec }) => spec.displayName === name);
  expect(made).toHaveLength(1);
  return made[0].metadata.name;
}

/** Adds a toleration to the cluster on show, and waits until Rancher has applied it to cluster `id`. */
export async function editAgent(drover, rancher, id, key) {
  await press(drover, 'Add toleration');
  await field(drover, 'Key').last().fill(key);
  await press(drover, 'Save');
  await expect(drover.getByRole('region', { name: 'Review' })).toContainText('Saved.');
  const applied = async () => (await rancher.get(`${CLUSTERS}/${id}`)).status.appliedClusterAgentDeploymentCustomization?.appendTolerations;
  await expect.poll(applied).toContainEqual(expect.objectContaining({ key }));
}
