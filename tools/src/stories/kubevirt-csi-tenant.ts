import type { Narrator } from './narrator.ts';

export async function kubevirtCsiTenant(story: Narrator): Promise<void> {
  const role = 'clusterrole/kubevirt-csi-node';
  const fast = 'storageclass/kubevirt-fast';
  const standard = 'storageclass/kubevirt-standard';
  const made = [
    'csidriver/csi.kubevirt.io',
    role,
    'clusterrolebinding/kubevirt-csi-node',
    '-n kubevirt-csi-driver serviceaccount/kubevirt-csi-node',
    '-n kubevirt-csi-driver daemonset/kubevirt-csi-node',
    fast,
    standard,
  ];

  await story.apply('1-tenant.yaml');
  for (const object of made)
    story.say(`The Tenant yields ${await story.read(object, '{.kind} {.metadata.name}')}.`);

  await story.apply('2-drift.yaml');
  const rule = await story.read(role, '{.rules[*].verbs[*]} {.rules[*].resources[*]}', 'get nodes');
  story.say(`The edit by hand is undone: the plugin may "${rule}" and nothing else.`);

  const deleted = await story.read(fast, '{.metadata.uid}');
  await story.kubectl(`delete ${fast}`);
  story.confirm((await story.read(fast, '{.metadata.uid}')) !== deleted, 'The class is made again.');

  await story.apply('3-replace-class.yaml');
  story.say(
    `kubevirt-standard is replaced, to get the reclaim policy ${await story.read(standard, '{.reclaimPolicy}', 'Retain')}.`,
  );
}
