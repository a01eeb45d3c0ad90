import type { Narrator } from './narrator.ts';

export async function userdataVolumes(story: Narrator): Promise<void> {
  const volumeOf = async (namespace: string, request: string): Promise<string> => {
    await story.read(
      `-n ${namespace} uservolumerequest/${request}`,
      '{.status.conditions[?(@.type=="Ready")].status}',
      'True',
    );
    return story.read(`-n ${namespace} pvc/${request}`, '{.spec.volumeName}');
  };
  const note = `written at ${new Date().toISOString()}`;

  await story.apply('1-pool.yaml');
  await story.apply('2-first-in-research.yaml');
  const home = await volumeOf('research', 'first-home');
  story.say(`A user asks for a home in "research", and gets the volume ${home}.`);
  if (story.hasNode)
    story.say(
      `A pod stores a note on it: "${await story.inPod('research', 'first-home', `echo ${note} | tee /data/note`)}".`,
    );

  await story.kubectl('delete -n research uservolumerequest first-home');
  const phase = await story.read(`pv/${home}`, '{.status.phase}', 'Released');
  story.say(`The volume is parked: it is ${phase}, so no claim can take it.`);

  await story.apply('4-second-in-research.yaml');
  const another = await volumeOf('research', 'second-home');
  story.confirm(another !== home, `Another user asks there, and gets another volume, ${another}.`);

  await story.apply('3-first-in-teaching.yaml');
  const again = await volumeOf('teaching', 'first-home');
  story.confirm(again === home, `The first user asks in "teaching", and gets ${again} again.`);
  if (story.hasNode) {
    const found = await story.inPod('teaching', 'first-home', 'cat /data/note');
    story.confirm(found === note, `A pod there reads the note: "${found}".`);
  }
}
