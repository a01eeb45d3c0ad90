import { DEFAULT_COPY_IMAGE } from '@stowage/claims';
import { Pod } from '@stowage/reconcile';
import { eventually } from '@stowage/testing';
import { BUSYBOX } from '../tools/src/cluster/real-cluster.ts';
import { api, kubectl } from './support.ts';

export const PATIENCE = { withinMs: 180_000 };

const PLANT = String.raw`
mkdir -p shared/deep empty; head -c 3000000 /dev/urandom >shared/deep/blob; echo odd >'-a "b" $c'; echo x >tool
ln shared/deep/blob hard; ln -s shared/deep/blob soft; ln -s /nowhere dangling; mkfifo pipe
truncate -s 40M holes; echo end >>holes
chown 1000:2000 . shared shared/deep/blob tool; chown -h 1234:5678 soft
chmod 2770 shared; chmod 4755 tool; chmod 000 hard; chmod 750 .; touch -d '2001-02-03 04:05' shared/deep/blob`;
// BusyBox knows no extended attributes, but tar can set and show them.
const PLANT_ATTRIBUTES = String.raw`
touch /tmp/tagged
tar -c -C /tmp --format=posix --pax-option=$'SCHILY.xattr.user.colour:=blue,SCHILY.acl.access:=user::rw-\nuser:1234:r--\ngroup::---\nmask::r--\nother::---' tagged |
  tar -x --xattrs --acls`;
const LIST = String.raw`
find . | sort | while read -r path; do stat -c '%N %F %u:%g %a links=%h %y' "$path"; done
find . -type f | sort | while read -r path; do md5sum "$path"; done
[ "$(stat -c %b holes)" -gt 1000 ] || echo 'holes are holes'`;
const LIST_ATTRIBUTES = String.raw`
tar -c --xattrs tagged | sed -n 's/.*SCHILY.xattr.\(user[[:print:]]*\).*/\1/p'
tar -cvvvf /dev/null --acls --numeric-owner tagged | sed -n '/  a:/p'`;

export const mounting = (image: string, name: string, ...command: string[]) => ({
  name,
  image,
  command,
  workingDir: '/data',
  volumeMounts: [
    { name: 'data', mountPath: '/data' },
    { name: 'tmp', mountPath: '/tmp' },
  ],
});

export const volumes = [
  { name: 'data', persistentVolumeClaim: { claimName: 'data' } },
  { name: 'tmp', emptyDir: {} },
];

/** Runs one script under GNU tools and then one under BusyBox, on the claim `data`. Resolves to their output. */
async function visit(namespace: string, gnu: string, busybox: string) {
  const metadata = { namespace, name: 'visitor' };
  const spec = {
    restartPolicy: 'Never',
    initContainers: [mounting(DEFAULT_COPY_IMAGE, 'gnu', 'bash', '-ec', gnu)],
    containers: [mounting(BUSYBOX, 'busybox', 'sh', '-ec', busybox)],
    volumes,
  };
  await eventually(() => api.create(Pod, { metadata, spec }));
  const phase = await eventually(async () => {
    const { status } = (await api.get(Pod, metadata))!;
    return /Succeeded|Failed/.test(status!.phase!) && status!.phase;
  }, PATIENCE);
  const log = (container: string) => kubectl('logs', '-n', namespace, 'visitor', '-c', container);
  const output = (await log('gnu')) + (await log('busybox').catch(String));
  if (phase === 'Failed') throw new Error(`A pod failed: ${output}`);
  await kubectl('delete', 'pod', '-n', namespace, 'visitor');
  return output;
}

/** Plants a tree of files of every sort, and resolves to what {@link survey} should find. */
export const plant = (namespace: string, more = '') =>
  visit(namespace, PLANT_ATTRIBUTES + LIST_ATTRIBUTES, `${more}${PLANT}${LIST}`);

export const survey = (namespace: string) => visit(namespace, LIST_ATTRIBUTES, LIST);
