import type { Demo } from '@stowage/tools';

export async function run(demo: Demo): Promise<void> {
  const runtime = '-n shop pvcr/uploads';

  await demo.apply('1-claim.yaml');
  demo.say(
    `The claim has a runtime object: ${await demo.read(runtime, '{.status.statuses[*]}, {.status.use}', 'Available, Unreferenced')}.`,
  );

  await demo.apply('2-deployment.yaml');
  const use =
    '{.status.use} by {.status.workloads[*].kind} {.status.workloads[*].name} on {.status.mountedNodes[*]}';
  demo.say(`Now it is ${await demo.read(runtime, use, 'InUse by Deployment web on node-a')}.`);

  // Kubernetes deletes a pod whose node does not exist: at any moment, if an earlier pod has drawn its eye to that name.
  const applyAgain = await demo.apply('3-conflict.yaml');
  const message = '{.status.findings[?(@.reason=="MultiAttach")].message}';
  demo.say(await demo.read(runtime, message, /./, applyAgain));
  await demo.kubectl('get pvcr --all-namespaces');
}
