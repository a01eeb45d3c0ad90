import type { Demo } from '@stowage/tools';

export async function run(demo: Demo): Promise<void> {
  const capacityOf = (claim: string, size: string): Promise<string> =>
    demo.read(`-n ledger pvc/${claim}`, '{.status.capacity.storage}', size);
  const eventOn = (claim: string, reason: string): Promise<string> =>
    demo.read(
      `-n ledger events --field-selector=involvedObject.name=${claim},reason=${reason}`,
      '{.items[*].message}',
    );

  await demo.apply('1-statefulset.yaml');
  demo.say(
    `The template asks for 1Gi, and the first replica has grown to ${await capacityOf('data-db-0', '3Gi')}.`,
  );
  demo.say(
    `The new replica follows, to ${await capacityOf('data-db-1', '3Gi')}: ${await eventOn('data-db-1', 'Growing')}.`,
  );

  await demo.apply('2-mistyped.yaml');
  demo.say(`${await eventOn('exports', 'InvalidAnnotation')}.`);
}
