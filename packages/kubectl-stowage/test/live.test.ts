import { afterAll, describe, expect, test } from '@jest/globals';
import { finishCopy, folderOf, halfCopied, patiently, startWorkload } from '@stowage/claims/test/kubelet.ts';
import { killCopier } from '@stowage/claims/test/pod-kubelet.ts';
import { PersistentVolume, PersistentVolumeClaim, Pod } from '@stowage/reconcile';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { BIN, CLAIM_SPEC, result, startMoves } from './moves.ts';

const { cluster, stage, addClass, edit } = await startMoves();
afterAll(() => cluster.stop());
const { api } = cluster;
await addClass('fast');
await addClass('sluggish');

const DEBIAN = '--copy-image=docker.io/library/debian:12.11-slim';
const says = (command, text: string) => patiently(() => expect(command.output()).toContain(text));

/** A claim with data, on which a pod runs. */
async function inUse(make?: Parameters<typeof stage>[0]) {
  const site = await stage(make);
  const { namespace } = site.ref;
  const web = await startWorkload(api, namespace);
  const before = await site.now();
  return {
    ...site,
    namespace,
    web,
    before,
    async expectUntouched() {
      const { claim, volume } = await site.now();
      expect([claim, volume.spec]).toEqual([before.claim, before.volume.spec]);
      expect((await api.get(Pod, web.metadata))!.metadata).toEqual(web.metadata);
    },
    expectNothingLeft: () =>
      patiently(async () =>
        expect(
          await cluster.kubectl('get', 'pods,pvc,secrets,netpol', '-n', namespace, '-oname'),
        ).not.toContain('stowage'),
      ),
    /** The budget's controller cannot count an unknown kind's replicas, but a number needs none. */
    async budget(minAvailable: number) {
      const spec = { minAvailable, selector: { matchLabels: web.metadata.labels } };
      await cluster.apply([
        { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { namespace, name: 'web' }, spec },
      ]);
      const desired = [
        'get',
        'pdb',
        'web',
        '-n',
        namespace,
        '-o=jsonpath={.status.desiredHealthy} {.status.expectedPods}',
      ];
      await patiently(async () =>
        expect(await cluster.kubectl(...desired)).toMatch(new RegExp(`^${minAvailable} [1-9]`)),
      );
    },
  };
}

test.concurrent(
  'it copies beside the pod, stays ready, and takes the last writes along once the pod stops',
  async () => {
    const { namespace, web, before, start, ended, now, expectNothingLeft } = await inUse();
    const command = start('--to-class=fast', '--yes');
    await says(command, 'once these are gone: pod web. With --evict');
    expect((await now()).claim).toEqual(before.claim);

    const status = (...args) =>
      ended(
        cluster.spawn([
          process.execPath,
          BIN,
          'migrate',
          '--status',
          `--kubeconfig=${cluster.kubeconfig}`,
          ...args,
        ]),
      );
    expect(await status('-A')).toEqual(
      result(0, new RegExp(`${namespace} +data +1Gi of class fast +Copying +\\d+s +it goes on`)),
    );
    expect(await status('-n', 'default')).toEqual(result(0, /No move is unfinished in namespace default/));
    expect(JSON.parse((await status('-n', namespace, '-ojson')).output).moves).toMatchObject([
      { claim: 'data', live: true },
    ]);

    await writeFile(join(folderOf(before.volume), 'late'), 'word');
    await api.delete(Pod, web);
    expect(await ended(command)).toEqual(
      result(0, /Mode: +live[^]*Expect \d+s of downtime[^]*Locked[^]*is now on volume/),
    );
    const { volume } = await now();
    expect([volume.spec!.storageClassName, await readFile(join(folderOf(volume), 'late'), 'utf8')]).toEqual([
      'fast',
      'word',
    ]);
    await expectNothingLeft();
  },
);

describe('with --evict', () => {
  test.concurrent(
    'it evicts the pod, and tells a script the downtime until its successor is ready',
    async () => {
      const { namespace, web, oldVolume, start, ended, now } = await inUse();
      const command = start('--to-class=fast', '--evict', '--max-downtime=5m', '--yes', '-o', 'json');
      await says(command, 'is now on volume');
      expect(await api.get(Pod, web.metadata)).toBeUndefined();
      await startWorkload(api, namespace, { name: 'successor' });
      const { status, output } = await ended(command);
      expect([status, JSON.parse(output.slice(output.indexOf('{\n')))]).toEqual([
        0,
        {
          ...{ namespace, claim: 'data', outcome: 'Moved', live: true, ready: true },
          oldVolume: oldVolume.metadata.name,
          volume: (await now()).volume.metadata.name,
          expectedDowntimeSeconds: expect.any(Number),
          downtimeSeconds: expect.any(Number),
        },
      ]);
    },
  );

  test.concurrent(
    'it does not go ahead above --max-downtime, and an abort leaves all as it was',
    async () => {
      const { run, expectUntouched, expectNothingLeft } = await inUse();
      expect(await run('--to-class=sluggish', '--evict', '--max-downtime=1m', '--yes')).toEqual(
        result(1, /expected downtime is 1m45s, which is more than --max-downtime/),
      );
      expect(await run('--abort')).toEqual(result(0, /Removing the partial copy[^]*back on its old volume/));
      await expectUntouched();
      await expectNothingLeft();
    },
  );

  test.concurrent(
    'a pod that is force-deleted while it stops gets its grace period, and its late write is kept',
    async () => {
      const site = await stage();
      const before = await site.now();
      const web = await startWorkload(api, site.ref.namespace, { graceSeconds: 8, stops: 'never' });
      const command = site.start('--to-class=fast', '--evict', '--yes');
      await says(command, 'Evicted pod web');
      await cluster.kubectl('delete', 'pod', 'web', '-n', web.metadata.namespace!, '--force');
      await says(command, 'waits for its grace period');
      await writeFile(join(folderOf(before.volume), 'late'), 'word');
      await says(command, 'is now on volume');
      await command.stop('SIGINT');
      expect(await readFile(join(folderOf((await site.now()).volume), 'late'), 'utf8')).toBe('word');
    },
  );

  test.concurrent('it refuses beforehand what it could never evict, or never get back', async () => {
    const { namespace, run, budget, expectUntouched } = await inUse();
    const evict = (...args) => run('--to-class=fast', '--evict', '--yes', ...args);
    expect(await evict('--offline', '--max-downtime=1m')).toEqual(
      result(1, /--max-downtime takes a live move/),
    );
    const enforce = (level) =>
      cluster.kubectl('label', '--overwrite', 'ns', namespace, `pod-security.kubernetes.io/enforce=${level}`);
    await enforce('restricted');
    expect(await evict()).toEqual(result(1, /PodSecurity/));
    await enforce('baseline');
    // Either alone could go, but no successor can start until both have.
    const twin = await startWorkload(api, namespace, { name: 'twin' });
    await budget(1);
    expect(await evict()).toEqual(result(1, /budget web allows 1 evictions, and the move needs 2 at once/));
    await edit(Pod, twin, { metadata: { ownerReferences: null } });
    expect(await evict()).toEqual(result(1, /nothing is sure to make pod twin again/));
    await expectUntouched();
  });

  test.concurrent('it waits, unlocked, for a budget that is spent in mid-copy', async () => {
    const { namespace, old, start, budget, now, before } = await inUse();
    const command = start('--to-class=slow', '--evict', '--yes');
    await halfCopied(api, old);
    await budget(1);
    await finishCopy(api, old);
    await says(command, 'disruption budget web allows 0 evictions');
    expect((await now()).claim).toEqual(before.claim);
    await cluster.kubectl('delete', 'pdb', 'web', '-n', namespace);
    await says(command, 'is now on volume');
    await command.stop('SIGINT');
  });
});

describe('before the lock', () => {
  test.concurrent.each([
    ['a full target', '--to-class=cramped', /No space left on device/],
    [
      'an image without Node.js, which would mean a long downtime',
      DEBIAN,
      /lacks Node.js.*only an offline move/,
    ],
  ])('%s costs the workload nothing', async (_, flag, reason) => {
    const { run, expectUntouched, expectNothingLeft } = await inUse();
    expect(await run('--size=2Gi', flag, '--evict', '--yes')).toEqual(result(1, reason));
    await expectUntouched();
    await expectNothingLeft();
  });

  test.concurrent('a copier that is killed or deleted is replaced', async () => {
    const { old, web, start, ended, now } = await inUse();
    const command = start('--to-class=fast', '--yes');
    const readySender = (earlier?: Pod) =>
      patiently(async () => {
        const copy = await halfCopied(api, old);
        expect(copy.sender.metadata.uid).not.toBe(earlier?.metadata.uid);
        return copy.sender.status!.containerStatuses![0]!.ready && copy;
      });
    const first = await readySender();
    killCopier(first.receiver);
    const second = await readySender(first.sender);
    await api.delete(Pod, second.sender);
    const third = await readySender(second.sender);
    expect(third.receiver.metadata.uid).toBe(second.receiver.metadata.uid);
    await api.delete(Pod, web);
    expect(await ended(command)).toEqual(result(0, /the copy starts again[^]*is now on volume/));
    await now();
  });

  test.concurrent(
    'a claim that its owner deletes is not made again, and its volume is retained',
    async () => {
      const { ref, old, oldVolume, web, start, ended, expectNothingLeft } = await inUse();
      const command = start('--to-class=slow', '--evict', '--yes');
      await halfCopied(api, old);
      await cluster.kubectl('delete', 'pvc', 'data', '-n', ref.namespace, '--wait=false');
      await says(command, 'someone deleted the claim');
      await api.delete(Pod, web);
      expect(await ended(command)).toEqual(result(1, /is gone. Its old volume .* is retained/));
      expect(await api.get(PersistentVolumeClaim, ref)).toBeUndefined();
      expect((await api.get(PersistentVolume, oldVolume.metadata))!.spec!.claimRef!.name).toBe('parked:data');
      await expectNothingLeft();
    },
  );

  test.concurrent('a claim that its owner grows is not shrunk again', async () => {
    const { old, start, ended, now } = await inUse();
    const command = start('--to-class=slow', '--yes');
    await halfCopied(api, old);
    await edit(PersistentVolumeClaim, old, { spec: { resources: { requests: { storage: '3Gi' } } } });
    expect(await ended(command)).toEqual(result(1, /back on its old volume.*changed the claim's spec/));
    expect((await now()).claim.metadata.uid).toBe(old.metadata.uid);
  });
});

test.concurrent('a copier that is lost after the lock sends the claim back at once', async () => {
  const { old, oldVolume, web, start, now } = await inUse();
  await edit(Pod, web, { metadata: { finalizers: ['example.org/slow-to-stop'] } });
  const command = start('--to-class=fast', '--evict', '--yes');
  await says(command, 'Evicted pod web');
  killCopier((await halfCopied(api, old)).sender);
  await says(command, 'Going back, since the copier was stopped after the lock');
  await edit(Pod, web, { metadata: { finalizers: null } });
  await patiently(async () => expect((await now()).volume).toMatchObject(oldVolume));
  await command.stop('SIGINT');
});

describe.each([
  ['fits the new volume', [], 'slow', /is now on volume[^]*names the class "local"/],
  ['fits only the old one', ['--size=500Mi'], 'local', /back on its old volume.*created the claim again/],
])(
  'whoever creates the claim the moment that its name is free, with a spec that %s',
  (_, flags, className, ending) => {
    test.concurrent('gets the data', async () => {
      const { ref, old, start, ended, now } = await stage();
      // Only the rival may create it, so that the rival is sure to come first.
      const policy = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: ref.namespace } };
      const command = start('--to-class=slow', '--yes', ...flags);
      await halfCopied(api, old);
      await cluster.apply([
        {
          ...policy,
          kind: 'ValidatingAdmissionPolicy',
          spec: {
            matchConstraints: {
              resourceRules: [
                {
                  apiGroups: [''],
                  apiVersions: ['v1'],
                  operations: ['CREATE'],
                  resources: ['persistentvolumeclaims'],
                },
              ],
            },
            validations: [
              { expression: `request.namespace != '${ref.namespace}' || !has(object.spec.volumeName)` },
            ],
          },
        },
        {
          ...policy,
          kind: 'ValidatingAdmissionPolicyBinding',
          spec: { policyName: ref.namespace, validationActions: ['Deny'] },
        },
      ]);
      const probe = { metadata: { ...ref, name: 'probe' }, spec: old.spec };
      await patiently(() =>
        expect(api.dryRun.create(PersistentVolumeClaim, probe)).rejects.toThrow('denied'),
      );
      await finishCopy(api, old);
      await patiently(async () => !(await api.get(PersistentVolumeClaim, ref)));
      const rival = await api.create(PersistentVolumeClaim, { metadata: ref, spec: CLAIM_SPEC });

      expect((await ended(command)).output).toMatch(ending);
      const { claim, volume } = await now();
      expect([claim.metadata.uid, volume.spec!.storageClassName]).toEqual([rival.metadata.uid, className]);
      const waiting = (await api.list(PersistentVolume)).filter(
        ({ spec }) => spec!.claimRef?.namespace === ref.namespace && !spec!.claimRef.uid,
      );
      expect(waiting).toEqual([]);
    });
  },
);

test.concurrent("the first release's image still moves a claim, by one Job", async () => {
  const { run, now } = await stage();
  expect(await run('--to-class=fast', DEBIAN, '--yes')).toEqual(
    result(0, /goes on offline, by one Job[^]*is now on volume/),
  );
  expect((await now()).volume.spec!.storageClassName).toBe('fast');
});

test.concurrent('a ReadWriteOncePod claim moves offline, and the plan says so', async () => {
  const { web, run, now } = await inUse({ spec: { accessModes: ['ReadWriteOncePod'] } });
  await api.setStatus(Pod, web, { conditions: [] });
  expect(await run('--to-class=fast', '--evict', '--yes')).toEqual(
    result(
      0,
      /offline, since the claim is ReadWriteOncePod[^]*Locked[^]*Evicted pod web[^]*Copying[^]*is now on volume/,
    ),
  );
  expect((await now()).volume.spec!.storageClassName).toBe('fast');
});

test.concurrent('the pods fit a quota that asks for limits, and take what the flags say', async () => {
  const { ref, old, start, run } = await stage();
  await cluster.kubectl(
    'create',
    'quota',
    'limits',
    '-n',
    ref.namespace,
    '--hard=limits.cpu=1,limits.memory=4Gi',
  );
  await patiently(async () =>
    expect(await run('--to-class=slow', '--dry-run', '--copy-requests=cpu=1')).toEqual(
      result(1, /must specify limits/),
    ),
  );
  const command = start(
    '--to-class=slow',
    '--yes',
    '--copy-tolerations=disk=ssd:noschedule, db',
    '--copy-pull-secrets=mirror',
  );
  const { sender, receiver } = await halfCopied(api, old);
  await command.stop('SIGINT');
  for (const { spec } of [sender, receiver]) {
    expect(spec).toMatchObject({
      imagePullSecrets: [{ name: 'mirror' }],
      containers: [{ resources: { limits: { cpu: '500m' } } }],
    });
    expect(spec!.tolerations).toEqual(
      expect.arrayContaining([
        { key: 'disk', operator: 'Equal', value: 'ssd', effect: 'NoSchedule' },
        { key: 'db', operator: 'Exists' },
      ]),
    );
  }
});

test.concurrent('wrong input is named, and every ordinary spelling is taken', async () => {
  const { run } = await stage();
  for (const [flag, status, output] of [
    ['--max-downtime=1m', 2, /only with --evict/],
    ['-A', 2, /only with --status/],
    ['--status', 2, /only lists moves/],
    ['--bandwidth=50', 2, /from 100k/],
    ['--bandwidth=50MiB/s', 0, /at up to 50Mi\/s/],
    ['--copy-limits=memory=1GB', 2, /cpu=500m,memory=1Gi/],
    ['--copy-tolerations=a=b:Never', 2, /KEY\[=VALUE\]/],
    ['--to-node=node-z', 1, /no node that takes new pods suits the name node-z/],
    ['--to-node=node/node-a', 0, /1Gi of class fast on node node-a/],
    ['--to-zone=far', 1, /suits zone far/],
  ] as const)
    expect([flag, await run('--to-class=fast', '--dry-run', flag)]).toEqual([flag, result(status, output)]);
  expect(await run('--to-node=node-a')).toEqual(result(0, /already.*can be used on node node-a/));
});
