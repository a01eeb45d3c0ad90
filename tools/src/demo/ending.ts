import { say } from '../process.ts';

/** Quoted for a shell, where it must be. */
export function quoted(word: string): string {
  return /^[\w./:=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Says how to reach the cluster. Never resolves. */
export function stayUp(kubectl: string, ...notes: string[]): Promise<never> {
  say('\nThe cluster stays up for your own manifests. From another terminal:\n');
  say(`  ${kubectl} get pvc --all-namespaces\n`);
  for (const note of notes) say(note);
  say('Press Ctrl-C to remove it all.');
  return new Promise(() => setInterval(() => undefined, 2 ** 30));
}
