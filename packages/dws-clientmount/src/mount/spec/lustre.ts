import { isIP } from 'node:net';

const MAX_CHARACTERS = 1024;
const NID = /([\da-f]*(?::[\da-f]*){2,7}(?=@)|[a-z\d][\w.-]*)(?:@([a-z][a-z\d]*))?(?:[,:](?!$)|$)/giy;
const FILE_SYSTEM = /^\w[\w-]*(\/\w[\w.-]*)*$/;

/** An LNet address, such as 192.0.2.10@tcp. */
interface Nid {
  address: string;
  network: string;
}

export function parseMgsAddresses(text: string): string {
  const list = text.length > MAX_CHARACTERS ? '' : text.trim().replace(/ *([,:]) */g, '$1');
  if (!nidsIn(list))
    throw new RangeError(
      `must be NIDs such as 192.0.2.10@tcp, joined by "," or ":", in at most ${MAX_CHARACTERS} characters`,
    );
  return list;
}

export function parseFileSystemName(text: string): string {
  const name = text.trim();
  if (name.length > MAX_CHARACTERS || !FILE_SYSTEM.test(name))
    throw new RangeError('must be letters, digits, "_" and "-", with or without a /subdirectory');
  return name;
}

/**
 * Whether two sources of the form `NIDS:/NAME` are one file system. Lustre respells the NIDs, and resolves host
 * names, so where there is one only the file system's name can be compared.
 */
export function isSameLustre(a: string, b: string): boolean {
  const [ours, theirs] = [partsOf(a), partsOf(b)];
  if (!ours.nids || !theirs.nids || ours.name !== theirs.name) return false;
  return ours.nids.some((our) => theirs.nids?.some((their) => mayBeSame(our, their)));
}

function partsOf(source: string): { nids?: Nid[]; name?: string } {
  const [list = '', name] = source.split(':/');
  return { nids: nidsIn(list), name };
}

function mayBeSame(a: Nid, b: Nid): boolean {
  const isHostName = ({ address }: Nid): boolean => !isIP(address) && !/^\d+$/.test(address);
  return isHostName(a) || isHostName(b) || (a.address === b.address && a.network === b.network);
}

function nidsIn(list: string): Nid[] | undefined {
  const matches = [...list.toLowerCase().matchAll(NID)];
  if (list === '' || matches.map(([text]) => text).join('').length !== list.length) return undefined;
  // "tcp0" is "tcp".
  return matches.map(([, address = '', network = 'tcp']) => ({
    address,
    network: network.replace(/(?<=\D)0$/, ''),
  }));
}
