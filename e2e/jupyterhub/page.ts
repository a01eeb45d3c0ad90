import { readFile } from 'node:fs/promises';
import { ROOT } from '../../tools/src/workspace.ts';

const page = await readFile(`${ROOT}packages/userdata-volumes/jupyterhub.md`, 'utf8');

const blocksIn = (text: string, language: string) =>
  [...text.matchAll(/^```(\w+)\n(.*?)^```$/gms)].flatMap(([, own, body = '']) =>
    own === language ? body : [],
  );

/** The page's YAML, by the file name in each block's first line. */
export const files = new Map(blocksIn(page, 'yaml').map((body) => [body.slice(2, body.indexOf('\n')), body]));

/** The commands under a heading, as a script. */
export function commandsUnder(heading: string) {
  const section = page.split(/^#{2,} /m).find((text) => text.startsWith(`${heading}\n`));
  if (!section) throw new Error(`The page has no heading "${heading}"`);
  return blocksIn(section, 'sh').join('');
}
