import type { Narrator } from './narrator.ts';

export async function volumeDecorator(story: Narrator): Promise<void> {
  const runtime = '-n shop pvcr/uploads';

  await story.apply('1-claim.yaml');
  story.say(
    `The claim has a runtime object: ${await story.read(runtime, '{.status.statuses[*]}, {.status.use}', 'Available, Unreferenced')}.`,
  );

  await story.apply('2-deployment.yaml');
  const use =
    '{.status.use} by {.status.workloads[*].kind} {.status.workloads[*].name} on {.status.mountedNodes[*]}';
  story.say(`Now it is ${await story.read(runtime, use, 'InUse by Deployment web on node-a')}.`);

  // Kubernetes deletes a pod whose node does not exist: at any moment, if an earlier pod has drawn its eye to that name.
  const applyAgain = await story.apply('3-conflict.yaml');
  const message = '{.status.findings[?(@.reason=="MultiAttach")].message}';
  story.say(await story.read(runtime, message, /./, applyAgain));
  await story.kubectl('get pvcr --all-namespaces');
}
