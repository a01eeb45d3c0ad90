import type { Demo } from '@stowage/tools';

export async function run(demo: Demo): Promise<void> {
  const volumeOf = async (namespace: string, request: string): Promise<string> => {
    await demo.read(
      `-n ${namespace} uservolumerequest/${request}`,
      '{.status.conditions[?(@.type=="Ready")].status}',
      'True',
    );
    return demo.read(`-n ${namespace} pvc/${request}`, '{.spec.volumeName}');
  };
  const note = `written at ${new Date().toISOString()}`;

  await demo.apply('1-pool.yaml');
  await demo.apply('2-first-in-research.yaml');
  const home = await volumeOf('research', 'first-home');
  demo.say(`A user asks for a home in "research", and gets the volume ${home}.`);
  if (demo.hasNode)
    demo.say(
      `A pod stores a note on it: "${await demo.inPod('research', 'first-home', `echo ${note} | tee /data/note`)}".`,
    );

  await demo.kubectl('delete -n research uservolumerequest first-home');
  const phase = await demo.read(`pv/${home}`, '{.status.phase}', 'Released');
  demo.say(`The volume is parked: it is ${phase}, so no claim can take it.`);

  await demo.apply('4-second-in-research.yaml');
  const another = await volumeOf('research', 'second-home');
  demo.confirm(another !== home, `Another user asks there, and gets another volume, ${another}.`);

  await demo.apply('3-first-in-teaching.yaml');
  const again = await volumeOf('teaching', 'first-home');
  demo.confirm(again === home, `The first user asks in "teaching", and gets ${again} again.`);
  if (demo.hasNode) {
    const found = await demo.inPod('teaching', 'first-home', 'cat /data/note');
    demo.confirm(found === note, `A pod there reads the note: "${found}".`);
  }
}
