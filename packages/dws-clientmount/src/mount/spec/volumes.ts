import type { Mount } from '../../api.ts';

const OWNER_LABEL = 'nnf.cray.hpe.com/target_owner_uid';
const DIRECTIVE_LABEL = 'nnf.cray.hpe.com/target_directive_index';
const LVM_NAME = /^(?!\.\.?$)[\w+.][\w+.-]{0,126}$/;

export type Labels = Readonly<Record<string, string>>;

/** A logical volume of LVM. */
export interface Volume {
  group: string;
  name: string;
}

export type Candidates = [Volume, ...Volume[]];

/**
 * The volumes that a device may mean, the likeliest first. NNF names them in one of two ways, by a storage
 * profile that may be gone when it is needed. Only one of the two exists, so LVM is asked in its place.
 */
export function parseVolumes({ lvm, deviceReference }: Mount['device'], labels: Labels): Candidates {
  const [group, name] = [lvm?.volumeGroup?.trim(), lvm?.logicalVolume?.trim()];
  const index = deviceReference?.data ?? 0;
  if (index < 0) throw new RangeError(`has the deviceReference.data ${index}, which must not be negative`);

  const volumes: Candidates = [
    { group: group || nnfGroup(labels), name: name || `lv-${index}` },
    { group: group || `${nnfGroup(labels)}_${index}`, name: name || 'lv' },
  ];
  const malformed = volumes.flatMap((volume) => [volume.group, volume.name]).find((it) => !LVM_NAME.test(it));
  if (malformed) throw new RangeError(`gives "${malformed.slice(0, 130)}", which is no name for LVM`);
  return group && name ? [volumes[0]] : volumes;
}

function nnfGroup({ [OWNER_LABEL]: owner, [DIRECTIVE_LABEL]: directive }: Labels): string {
  if (owner && directive) return `${owner}_${directive}`;
  throw new RangeError(`needs lvm.volumeGroup, or else the labels ${OWNER_LABEL} and ${DIRECTIVE_LABEL}`);
}

/** As LVM's commands take it. */
export function fullName({ group, name }: Volume): string {
  return `${group}/${name}`;
}

export function isSameVolume(a: Volume, b: Volume): boolean {
  return fullName(a) === fullName(b);
}

export function nodeOf({ group, name }: Volume): string {
  return `/dev/mapper/${[group, name].map((part) => part.replaceAll('-', '--')).join('-')}`;
}
