import type { Demo } from '@stowage/tools';

export async function run(demo: Demo): Promise<void> {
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

  await demo.apply('1-tenant.yaml');
  for (const object of made)
    demo.say(`The Tenant yields ${await demo.read(object, '{.kind} {.metadata.name}')}.`);

  await demo.apply('2-drift.yaml');
  const rule = await demo.read(role, '{.rules[*].verbs[*]} {.rules[*].resources[*]}', 'get nodes');
  demo.say(`The edit by hand is undone: the plugin may "${rule}" and nothing else.`);

  const deleted = await demo.read(fast, '{.metadata.uid}');
  await demo.kubectl(`delete ${fast}`);
  demo.confirm((await demo.read(fast, '{.metadata.uid}')) !== deleted, 'The class is made again.');

  await demo.apply('3-replace-class.yaml');
  demo.say(
    `kubevirt-standard is replaced, to get the reclaim policy ${await demo.read(standard, '{.reclaimPolicy}', 'Retain')}.`,
  );
}
