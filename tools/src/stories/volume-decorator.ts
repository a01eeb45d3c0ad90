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

  await story.apply('3-conflict.yaml');
  await story.read(runtime, '{.status.findings[*].reason}', /MultiAttach/);
  story.say(await story.read(runtime, '{.status.findings[?(@.reason=="MultiAttach")].message}'));
  await story.kubectl('get pvcr --all-namespaces');
}
