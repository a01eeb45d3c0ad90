import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { placeProgram } from './image-builder.ts';

interface Mounts {
  volumes: { name: string; hostPath: { path: string } }[];
  volumeMounts: { name: string; mountPath: string; readOnly: true }[];
}

/**
 * Copies programs and their libraries into a scratch folder, and resolves to the mounts that give them to a BusyBox
 * pod on the private cluster, at the paths that they have here. An image would slow the start of every cluster.
 */
export async function lendPrograms(folder: string, programs: readonly string[]): Promise<Mounts> {
  await mkdir(folder, { recursive: true });
  for (const program of programs) await placeProgram(program, folder, program);
  const names = await readdir(folder);
  return {
    volumes: names.map((name) => ({ name, hostPath: { path: join(folder, name) } })),
    volumeMounts: names.map((name) => ({ name, mountPath: `/${name}`, readOnly: true })),
  };
}
