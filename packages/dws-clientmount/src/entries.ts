import type { Mount } from './api.ts';

// One more is (uid_t) -1, which tells chown to change nothing.
const HIGHEST_ID = 2 ** 32 - 2;

const DEVICE_FIELDS = { lustre: 'lustre', lvm: 'lvm', reference: 'deviceReference' } as const;

/** An entry of `spec.mounts` that makes sense, or why it does not. */
export type Entry = { mount: Mount } & ({ valid: true } | { valid: false; problem: string });

/** Judges each entry alone, so that a bad one holds no other back. */
export function parseEntries(mounts: readonly Mount[]): Entry[] {
  return mounts.map((mount, i) => {
    const problems = [idProblem(mount, 'userID'), idProblem(mount, 'groupID'), deviceProblem(mount)]
      .filter((problem) => problem !== undefined)
      .map((problem) => `spec.mounts[${i}].${problem}`);
    return problems.length === 0
      ? { valid: true, mount }
      : { valid: false, mount, problem: problems.join('; ') };
  });
}

function idProblem(mount: Mount, field: 'userID' | 'groupID'): string | undefined {
  const id = mount[field] ?? 0;
  return id >= 0 && id <= HIGHEST_ID ? undefined : `${field} is ${id}, but must be from 0 to ${HIGHEST_ID}`;
}

function deviceProblem({ device }: Mount): string | undefined {
  const field = DEVICE_FIELDS[device.type];
  return device[field] ? undefined : `device.${field} is required when device.type is ${device.type}`;
}
