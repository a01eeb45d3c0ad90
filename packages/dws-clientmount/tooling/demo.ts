import type { Demo } from '@stowage/tools';

export async function run(demo: Demo): Promise<void> {
  const mount = '-n compute-01 clientmount/job-scratch';
  const status = '{.status.mounts[0].state}, ready: {.status.allReady}';

  await demo.apply('1-mounted.yaml');
  demo.say(`The ClientMount is acknowledged as ${await demo.read(mount, status, 'mounted, ready: true')}.`);
  demo.say(
    `It is held by upstream's finalizer, ${await demo.read(mount, '{.metadata.finalizers[*]}', /client_mount$/)}.`,
  );

  await demo.apply('2-unmounted.yaml');
  demo.say(`It follows desiredState to ${await demo.read(mount, status, 'unmounted, ready: true')}.`);
}
