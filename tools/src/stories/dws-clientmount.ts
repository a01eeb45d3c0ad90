import type { Narrator } from './narrator.ts';

export async function dwsClientmount(story: Narrator): Promise<void> {
  const mount = '-n compute-01 clientmount/job-scratch';
  const status = '{.status.mounts[0].state}, ready: {.status.allReady}';

  await story.apply('1-mounted.yaml');
  story.say(`The ClientMount is acknowledged as ${await story.read(mount, status, 'mounted, ready: true')}.`);
  story.say(
    `It is held by upstream's finalizer, ${await story.read(mount, '{.metadata.finalizers[*]}', /client_mount$/)}.`,
  );

  await story.apply('2-unmounted.yaml');
  story.say(`It follows desiredState to ${await story.read(mount, status, 'unmounted, ready: true')}.`);
}
