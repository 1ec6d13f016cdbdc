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

/** Starts rolling a toleration out to the clusters that the list shows. */
export async function startRollout(drover, key, count) {
  await press(drover, 'Change agents…');
  await press(drover, 'Add toleration');
  await field(drover, 'Key').fill(key);
  await press(drover, 'Preview the changes');
  await press(drover, `Roll out to ${count} clusters`);
}

/** Waits for the rollout on show to finish, and checks that just the clusters `ids` run with the toleration. */
export async function expectRolledOut(drover, rancher, key, ids) {
  await expect(drover.getByRole('region', { name: 'Progress' })).toContainText('Every cluster has the change', { timeout: 90_000 });
  const hasIt = ({ status }) => status?.appliedClusterAgentDeploymentCustomization?.appendTolerations?.some((found) => found.key === key);
  expect((await rancher.get(CLUSTERS)).items.filter(hasIt).map(({ metadata }) => metadata.name)).toEqual(ids);
}

/** Does `action`, and answers the question that it must raise. Returns that question. */
export async function answer(page, action, isAccepted) {
  const asked = page.waitForEvent('dialog').then(async (dialog) => {
    await (isAccepted ? dialog.accept() : dialog.dismiss());
    return dialog.message();
  });
  return (await Promise.all([asked, action()]))[0];
}
