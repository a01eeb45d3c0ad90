import { messageOf } from '@stowage/reconcile';
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import type { Device } from '../decisions/record.ts';
import { fullName, isSameVolume, nodeOf, type Volume } from '../spec/volumes.ts';
import { readDevice } from './kernel.ts';
import type { Run } from './locks.ts';

const COLUMNS = ['vg_name', 'vg_attr', 'lv_name', 'lv_attr', 'lv_kernel_major', 'lv_kernel_minor'] as const;

export interface Listed {
  volume: Volume;
  /** MAJOR:MINOR, while it is active on this node. */
  number: string | undefined;
  open: boolean;
  inSharedGroup: boolean;
}

/** How a volume is used: `shared` with other nodes, under lvmlockd, or by this one alone. */
export interface Use {
  volume: Volume;
  shared: boolean;
}

/** The first candidate that exists. A namespace that has just been attached may take a rescan to be seen. */
export async function findVolume(run: Run, candidates: readonly Volume[]): Promise<Listed> {
  const look = async (): Promise<Listed | undefined> => {
    const all = await list(run);
    return candidates.map((volume) => among(all, volume)).find(Boolean);
  };
  const known = await look();
  if (known) return known;

  const complaints = await rescan(run);
  const found = await look();
  if (found) return found;
  throw new Error([`LVM has no volume ${candidates.map(fullName).join(' or ')}`, ...complaints].join('; '));
}

export async function activate(run: Run, { volume, shared }: Use): Promise<Device> {
  if (shared) await run('vgchange', '--lock-start', volume.group);
  await run('lvchange', '--activate', shared ? 'sy' : 'y', fullName(volume));

  const number = among(await list(run), volume)?.number;
  if (!number) throw new Error(`lvchange succeeded, but ${fullName(volume)} is not active`);
  const device = readDevice(volume);
  // A node that was left behind may by now lead to another job's volume.
  if (device?.number !== number) throw new Error(`${nodeOf(volume)} is not the device ${number}`);
  return device;
}

/** The group's other volumes stay as they are. */
export async function deactivate(run: Run, { volume, shared }: Use): Promise<void> {
  let all = await list(run);
  const listed = among(all, volume);
  if (!listed) await removeMapping(run, volume);
  else if (listed.number) {
    await run('lvchange', '--activate', 'n', fullName(volume));
    all = await list(run);
    if (among(all, volume)?.number)
      throw new Error(`lvchange succeeded, but ${fullName(volume)} is still active`);
  }

  const group = all.filter((listed) => listed.volume.group === volume.group);
  const hasLocks = group.some(({ inSharedGroup }) => shared || inSharedGroup);
  if (!hasLocks || group.some(({ number }) => number)) return;
  await run('vgchange', '--lock-stop', volume.group).catch((error: unknown) => {
    if (!/lvmlockd (process )?is not running/.test(messageOf(error))) throw error;
  });
}

/** A volume that was withdrawn while active is unknown to LVM, but still has its device. */
async function removeMapping(run: Run, volume: Volume): Promise<void> {
  if (!readDevice(volume)) return;
  await run('dmsetup', 'remove', '--', basename(nodeOf(volume))).catch((error: unknown) => {
    if (!messageOf(error).includes('No such device')) throw error;
  });
}

async function list(run: Run): Promise<Listed[]> {
  // Without locks, as a shared group has none until it is started.
  const output = await run('lvs', '--nolocking', '--reportformat=json', `--options=${COLUMNS.join(',')}`);
  const { report } = JSON.parse(output) as { report: { lv: Record<(typeof COLUMNS)[number], string>[] }[] };
  return report
    .flatMap(({ lv }) => lv)
    .map((row) => ({
      volume: { group: row.vg_name, name: row.lv_name },
      number: row.lv_kernel_major === '-1' ? undefined : `${row.lv_kernel_major}:${row.lv_kernel_minor}`,
      open: row.lv_attr[5] === 'o',
      inSharedGroup: row.vg_attr[5] === 's',
    }));
}

function among(all: readonly Listed[], volume: Volume): Listed | undefined {
  return all.find((listed) => isSameVolume(listed.volume, volume));
}

/** Resolves to the first failure, if any: the volume may be behind another controller. */
async function rescan(run: Run): Promise<string[]> {
  const controllers = readdirSync('/dev').filter((name) => /^nvme\d+$/.test(name));
  const scans = await Promise.allSettled(controllers.map((name) => run('nvme', 'ns-rescan', `/dev/${name}`)));
  return scans.flatMap((scan) => (scan.status === 'rejected' ? messageOf(scan.reason) : [])).slice(0, 1);
}
