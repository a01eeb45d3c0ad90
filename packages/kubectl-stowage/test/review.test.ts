// A storage review with the real plugin: the report, and the commands that it gives.
import { afterAll, describe, expect, test } from '@jest/globals';
import { CoreEvent, ResourceQuota } from '@stowage/claims';
import { folderOf, patiently } from '@stowage/claims/test/kubelet.ts';
import {
  CronJob,
  DaemonSet,
  defineKind,
  Deployment,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StatefulSet,
  Type,
} from '@stowage/reconcile';
import { execa } from 'execa';
import fc from 'fast-check';
import { existsSync } from 'node:fs';
import { BIN, CLAIM_SPEC, result, startMoves } from './moves.ts';

const anything = Type.Object({ spec: Type.Object({}, { 'x-kubernetes-preserve-unknown-fields': true }) });
const kindOf = (group: string, kind: string) =>
  defineKind({
    group,
    version: 'v1',
    kind,
    plural: `${kind.toLowerCase()}s`,
    scope: 'Namespaced',
    schema: anything,
  });
const [Cluster, VirtualMachine] = [
  kindOf('postgresql.cnpg.io', 'Cluster'),
  kindOf('kubevirt.io', 'VirtualMachine'),
];

const { cluster, shop, addClass, edit } = await startMoves({}, [Cluster, VirtualMachine]);
afterAll(() => cluster.stop());
const { api } = cluster;
await addClass('kept', {}, { reclaimPolicy: 'Retain' });
await addClass('rigid');
await addClass('csi', { csi: 'true' });
await addClass('late', {}, { volumeBindingMode: 'WaitForFirstConsumer' });
await addClass('dead', {}, { provisioner: 'example.org/dead' });

const volume = async (name: string) => (await api.get(PersistentVolume, { name }))!;
const podSpec = (claimName: string) => ({
  containers: [{ name: 'app', image: 'app' }],
  volumes: [{ name: 'shared', persistentVolumeClaim: { claimName } }],
});
const pods = (app: string, replicas: number, spec: object) => ({
  replicas,
  selector: { matchLabels: { app } },
  template: { metadata: { labels: { app } }, spec },
});

async function review() {
  const site = await shop();
  const { namespace } = site;
  const report = (...args: string[]) => site.json('report', '--usage-source=none', ...args);
  return {
    ...site,
    report,
    ask: (name: string, spec: object) =>
      api.create(PersistentVolumeClaim, { metadata: { namespace, name }, spec: { ...CLAIM_SPEC, ...spec } }),
    findingOf: (name: string, reason: string) =>
      patiently(
        async () =>
          (await report()).findings.find((one) => one.name === name && one.reason === reason) ?? false,
      ),
    /** The claim is deleted, and its volume is left Released. */
    async released(name: string) {
      const claim = await site.add(name, { storageClassName: 'kept' });
      await api.delete(PersistentVolumeClaim, await site.claim(name));
      await patiently(async () => (await volume(claim.spec!.volumeName!)).status!.phase === 'Released');
      return claim.spec!.volumeName!;
    },
  };
}

/** As if pasted into a shell. */
async function paste(command: string) {
  const kubectl =
    'kubectl() { if [ "$1" = stowage ]; then shift; "$NODE" "$BIN" "$@" --yes; else "$KUBECTL" "$@"; fi; }';
  const env = {
    NODE: process.execPath,
    BIN,
    KUBECTL: cluster.programs.kubectl,
    KUBECONFIG: cluster.kubeconfig,
  };
  return (await execa('sh', ['-c', `${kubectl}; ${command}`], { env })).stdout;
}

describe('what is at risk', () => {
  test.concurrent(
    'a bound volume that someone has deleted is critical, until its command has saved the disk',
    async () => {
      const { add, claim, volumeOf, findingOf, report } = await review();
      // Only a CSI volume's finalizer has the disk erased once the volume itself is deleted.
      await add('data', { storageClassName: 'csi' });
      const old = await volumeOf('data');
      await api.delete(PersistentVolume, old);
      const { severity, command } = await findingOf('data', 'VolumeDeleting');
      expect([severity, (await report('--fail-on=critical')).status]).toEqual(['critical', 1]);
      await paste(command);
      expect(await findingOf('data', 'VolumeDeleting')).toMatchObject({
        severity: 'warning',
        message: expect.stringContaining(folderOf(old)),
      });
      await api.delete(PersistentVolumeClaim, await claim('data'));
      await patiently(async () => !(await volume(old.metadata.name)));
      expect(existsSync(folderOf(old))).toBe(true);
    },
  );

  test.concurrent('a Lost claim has its cause, and the command that binds it again', async () => {
    const { add, volumeOf, findingOf, state, claim } = await review();
    await Promise.all([add('astray', { storageClassName: 'kept' }), add('bereft')]);
    await edit(PersistentVolume, await volumeOf('astray'), {
      spec: { claimRef: { uid: 'of-another-cluster' } },
    });
    const doomed = await volumeOf('bereft');
    await api.delete(PersistentVolume, doomed);
    await edit(PersistentVolume, doomed, { metadata: { finalizers: null } });
    // This spares the wait for the binder's next round.
    await patiently(async () => (await volumeOf('astray')).status!.phase === 'Released');
    await edit(PersistentVolumeClaim, await claim('astray'), { metadata: { labels: { seen: 'now' } } });

    expect((await findingOf('bereft', 'VolumeLost')).message).toContain(
      `${doomed.metadata.name} does not exist`,
    );
    await paste((await findingOf('astray', 'VolumeLost')).command);
    expect([(await claim('astray')).status!.phase, await state('astray')]).toEqual([
      'Bound',
      ['kept:astray'],
    ]);
  });

  test.concurrent('pending claims show their size, and each its own reason', async () => {
    const { namespace, ask, run, report } = await review();
    const classes = { typo: 'kpet', stuck: 'dead', harmless: 'late', failing: 'dead' };
    const [, , , { metadata }] = await Promise.all(
      Object.entries(classes).map(([name, storageClassName]) => ask(name, { storageClassName })),
    );
    await api.create(CoreEvent, {
      metadata: { namespace, name: 'failing.1' },
      involvedObject: { kind: 'PersistentVolumeClaim', namespace, name: metadata.name, uid: metadata.uid },
      ...{ reason: 'ProvisioningFailed', message: 'out of space' },
    });
    expect(
      (await report()).findings.map(
        ({ name, reason, severity, message }) => `${name} ${reason} ${severity} ${message}`,
      ),
    ).toEqual([
      expect.stringMatching(
        /^failing ProvisioningFailed warning .*example.org\/dead failed with "out of space"/,
      ),
      expect.stringMatching(/^typo ClassMissing warning .*kpet/),
      expect.stringMatching(/^harmless WaitingForPod info/),
      expect.stringMatching(/^stuck WaitingForProvisioner info .*example.org\/dead/),
    ]);
    expect(await run('report', '--usage-source=none')).toEqual(result(0, /^typo +Creating +- +1Gi/m));
  });

  test.concurrent('a class that came after its claim is not held against it', async () => {
    const { namespace, ask, report } = await review();
    await ask('early', { storageClassName: namespace });
    const fields = { reason: 'ProvisioningFailed' };
    await patiently(async () => (await api.list(CoreEvent, { namespace, fields })).length > 0);
    await addClass(namespace, {}, { volumeBindingMode: 'WaitForFirstConsumer' });
    expect((await report()).findings).toMatchObject([{ reason: 'WaitingForPod' }]);
  });

  test.concurrent(
    'a claim that a Deployment names in vain is reported, kept from cleanup, and restored',
    async () => {
      const { namespace, released, findingOf, report, run, state } = await review();
      const old = await released('data');
      await api.create(Deployment, {
        metadata: { namespace, name: 'web' },
        spec: pods('web', 0, podSpec('data')),
      });
      const { message, command } = await findingOf('data', 'ClaimMissing');
      expect([message, (await report()).freeableBytes]).toEqual([
        expect.stringContaining('Deployment web'),
        0,
      ]);
      expect(await run('cleanup', '--released', '--yes')).toEqual(result(1, /still named by Deployment web/));
      expect(await paste(command)).toContain(`is bound to volume ${old}`);
      expect([await state('data'), (await report()).findings]).toEqual([['kept:data'], []]);
    },
  );
});

describe('what can go', () => {
  test.concurrent('nothing that a living object names is freeable, and all else is', async () => {
    const { namespace, add, ask, claim, report } = await review();
    const at = (name: string) => ({ metadata: { namespace, name } });
    const mark = async (name: string, metadata: object) =>
      edit(PersistentVolumeClaim, await claim(name), { metadata });
    const NEEDS: Record<string, (name: string) => Promise<unknown>> = {
      Cluster: async (name) => {
        const { uid } = (await api.create(Cluster, { ...at(name), spec: {} })).metadata;
        return mark(name, {
          ownerReferences: [{ apiVersion: 'postgresql.cnpg.io/v1', kind: 'Cluster', name, uid }],
        });
      },
      VirtualMachine: (name) =>
        api.create(VirtualMachine, {
          ...at(name),
          spec: { template: { spec: { volumes: [{ dataVolume: { name } }] } } },
        }),
      User: (name) =>
        mark(name, { annotations: { 'stowage.dev/pool': 'homes', 'stowage.dev/user': 'student' } }),
      Nuxeo: (name) =>
        mark(name, { annotations: { 'stowage.dev/owner': `Nuxeo.appzygy.net/${namespace}/my` } }),
      PersistentVolumeClaim: (name) =>
        ask(`clone-of-${name}`, {
          storageClassName: 'dead',
          dataSource: { kind: 'PersistentVolumeClaim', name },
        }),
      CronJob: (name) => {
        const template = { spec: { ...podSpec(name), restartPolicy: 'Never' } };
        return api.create(CronJob, {
          ...at(name),
          spec: { schedule: '@monthly', suspend: true, jobTemplate: { spec: { template } } },
        });
      },
      Deployment: (name) => api.create(Deployment, { ...at(name), spec: pods(name, 0, podSpec(name)) }),
      StatefulSet: (name) => {
        const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: CLAIM_SPEC }];
        return api.create(StatefulSet, {
          ...at(name.slice(5, -2)),
          spec: { ...pods(name, 0, podSpec('other')), volumeClaimTemplates },
        });
      },
      DaemonSet: (name) => {
        const spec = { ...CLAIM_SPEC, dataSource: { kind: 'PersistentVolumeClaim', name } };
        const volumes = [{ name: 'seeded', ephemeral: { volumeClaimTemplate: { spec } } }];
        const { replicas, ...rest } = pods(name, 0, {
          ...podSpec(''),
          volumes,
          nodeSelector: { no: 'node' },
        });
        return api.create(DaemonSet, { ...at(name), spec: rest });
      },
      pod: async (name) => {
        const pod = await patiently(() => api.create(Pod, { ...at(name), spec: podSpec(name) }));
        return api.setStatus(Pod, pod, { phase: 'Succeeded' });
      },
    };
    const kinds = Object.keys(NEEDS);
    const cases = [
      [],
      ...kinds.map((kind) => [kind]),
      ...fc.sample(fc.subarray(kinds, { maxLength: 3 }), { seed: 21, numRuns: 12 }),
    ];
    const nameOf = (i: number) => `data-c${i}-0`;
    await Promise.all(
      cases.map(async (needs, i) => {
        await add(nameOf(i));
        for (const need of needs) await NEEDS[need]!(nameOf(i));
      }),
    );

    const { claims, freeableBytes } = await report();
    for (const [i, needs] of cases.entries()) {
      const { freeable, whyNeeded = 'nobody' } = claims.find(({ name }) => name === nameOf(i));
      expect([needs, freeable, whyNeeded]).toEqual([
        needs,
        needs.length === 0,
        expect.stringMatching(needs.join('|') || 'nobody'),
      ]);
    }
    expect(freeableBytes).toBe(cases.filter((needs) => needs.length === 0).length * 2 ** 30);
  });

  test.concurrent('it shows what deleting would do, and totals with quota headroom', async () => {
    const { namespace, add, volumeOf, released, run, report } = await review();
    const annotations = { 'meta.helm.sh/release-name': 'shop', 'helm.sh/resource-policy': 'keep' };
    await add('old', {}, { annotations, labels: { team: 'web' } });
    const left = await released('gone');
    await api.create(ResourceQuota, {
      metadata: { namespace, name: 'q' },
      spec: { hard: { 'requests.storage': '10Gi' } },
    });
    expect(await run('report', '--freeable', '-owide')).toEqual(
      result(
        0,
        new RegExp(
          `/old +1Gi +\\S+ +erases the disk +0 +shop \\(keep\\) +${folderOf(await volumeOf('old'))}\\npv/${left} `,
        ),
      ),
    );
    await patiently(async () =>
      expect(await run('report', '--by=namespace')).toEqual(
        result(0, new RegExp(`${namespace} +1 +1 +2Gi +\\? +0 +2Gi +9Gi`)),
      ),
    );
    expect((await report()).claims).toMatchObject([{ labels: { team: 'web' } }]);
  });

  test.concurrent('cleanup offers a Released volume, and erases it only when asked to', async () => {
    const { namespace, released, run } = await review();
    const [old, stopped] = await Promise.all([released('data'), released('data-db-0')]);
    const folder = folderOf(await volume(old));
    const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: CLAIM_SPEC }];
    await api.create(StatefulSet, {
      metadata: { namespace, name: 'db' },
      spec: { ...pods('db', 0, podSpec('other')), volumeClaimTemplates },
    });
    expect([await run('cleanup', '--yes'), existsSync(folder)]).toEqual([
      result(0, /Kept: no move has copied it/),
      true,
    ]);
    expect([await run('cleanup', '--released', '--yes'), existsSync(folder)]).toEqual([
      result(1, new RegExp(`${stopped} .*named by StatefulSet db[^]*Deleted 1 volume`)),
      false,
    ]);
  });

  test.concurrent(
    "restore binds a volume in another namespace, and takes nobody's volume or name",
    async () => {
      const [from, to] = await Promise.all([review(), review()]);
      const [old, spoken] = await Promise.all([
        from.released('data'),
        from.released('spoken-for'),
        to.add('taken'),
      ]);
      const restore = (name: string, ...args: string[]) => from.run('restore', name, ...args);
      expect(await restore(old, `--as=${to.namespace}/taken`, '--yes')).toEqual(
        result(1, /exists, and does not name it/),
      );
      expect(await restore(old, '--as=admin', '--yes')).toEqual(result(2, /NAMESPACE\/NAME/));
      expect(await restore(old, '--as=nowhere/data', '--yes')).toEqual(result(1, /"nowhere" not found/));
      expect(await restore(old, `--as=${to.namespace}/copy`)).toEqual(
        result(2, /last of claim \S+\/data[^]*Pass --yes/),
      );
      expect(await restore(`pv/${old}`, `--as=${to.namespace}/copy`, '--yes')).toEqual(result(0, /is bound/));
      expect(await to.state('copy')).toEqual(['kept:data']);
      expect(await restore(old, '--yes')).toEqual(result(0, /already/));
      expect(await restore(old, `--as=${from.namespace}/data`, '--yes')).toEqual(
        result(1, /it belongs to claim \S+\/copy/),
      );

      await to.ask('waiting', { storageClassName: 'kept', volumeName: spoken });
      expect(await from.run('cleanup', spoken, '--force', '--yes')).toEqual(result(1, /waiting names it/));
      await edit(PersistentVolume, await volume(spoken), {
        metadata: { annotations: { 'stowage.dev/user': 'student' } },
      });
      expect(await restore(spoken, '--yes')).toEqual(result(1, /a user's home/));
    },
  );
});

describe('report -f', () => {
  const preview = async (namespace: string, input: string | object[]) => {
    const text = typeof input === 'string' ? input : input.map((one) => JSON.stringify(one)).join('\n---\n');
    const args = [BIN, 'report', '-f', '-', '-n', namespace, '-ojson', `--kubeconfig=${cluster.kubeconfig}`];
    const { stdout, stderr } = await execa(process.execPath, args, { input: text, reject: false });
    return stdout ? JSON.parse(stdout).findings : stderr;
  };
  const claim = (name: string, storage = '1Gi', spec = {}) => ({
    ...{ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name } },
    spec: { ...CLAIM_SPEC, resources: { requests: { storage } }, ...spec },
  });
  const app = (kind: string, name: string, spec: object) => ({
    apiVersion: 'apps/v1',
    kind,
    metadata: { name },
    spec,
  });
  const set = (storage: string, replicas = 1) =>
    app('StatefulSet', 'db', {
      ...pods('db', replicas, { containers: podSpec('').containers }),
      volumeClaimTemplates: [claim('data', storage)],
    });
  const summary = (findings) => findings.map(({ name, reason }) => `${name} ${reason}`);

  test.concurrent('tells what new manifests would run into, and writes nothing', async () => {
    const { namespace } = await review();
    await api.create(ResourceQuota, {
      metadata: { namespace, name: 'q' },
      spec: { hard: { 'requests.storage': '10Gi' } },
    });
    const sound = [
      claim('data'),
      app('Deployment', 'web', pods('web', 1, podSpec('data'))),
      { apiVersion: 'v1', kind: 'Service' },
    ];
    expect(await preview(namespace, [...sound, set('2Gi', 4)])).toEqual([]);
    const byHand = { storageClassName: 'manual' };
    const spec = {
      ...byHand,
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '1Gi' },
      hostPath: { path: '/none' },
    };
    const manual = { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'manual' }, spec };
    expect(
      summary(await preview(namespace, [manual, claim('a', '1Gi', byHand), claim('b', '1Gi', byHand)])),
    ).toEqual(['b ClassMissing']);
    const items = [
      app('Deployment', 'web', pods('web', 3, podSpec('data'))),
      app('Deployment', 'api', pods('api', 1, podSpec('dtaa'))),
      claim('logs', '1Gi', { storageClassName: 'kpet' }),
    ];
    expect(
      summary(
        await preview(namespace, [claim('data'), { apiVersion: 'v1', kind: 'List', items }, set('2Gi', 5)]),
      ),
    ).toEqual(['q QuotaExceeded', 'logs ClassMissing', 'dtaa ClaimMissing', 'data AccessModeConflict']);
    expect(await api.list(PersistentVolumeClaim, { namespace })).toEqual([]);
  });

  test.concurrent(
    'refuses just the changes that the server refuses, with a command that clears the way',
    async () => {
      const { namespace, add, fill } = await review();
      await Promise.all([
        add('data'),
        add('fixed', { storageClassName: 'rigid' }),
        api.create(StatefulSet, { ...set('1Gi'), metadata: { namespace, name: 'db' } }),
      ]);
      await fill('data-db-0');
      const apply = (manifest: object) =>
        execa(
          cluster.programs.kubectl,
          ['apply', '--dry-run=server', '-f-', '-n', namespace, `--kubeconfig=${cluster.kubeconfig}`],
          { input: JSON.stringify(manifest), reject: false },
        );
      const changes = [
        [claim('data', '1024Mi'), undefined],
        [claim('data', '2Gi'), undefined],
        [set('1Gi', 2), undefined],
        [claim('data', '500Mi'), 'migrate data'],
        [claim('data', '1Gi', { storageClassName: 'kept' }), '--to-class kept'],
        [claim('fixed', '2Gi'), 'migrate fixed'],
        [set('2Gi'), 'grow sts/db'],
      ] as const;
      for (const [manifest, command] of changes) {
        const [findings, { failed }] = await Promise.all([preview(namespace, [manifest]), apply(manifest)]);
        expect([failed, findings]).toMatchObject([
          !!command,
          command ? [{ reason: 'ChangeRefused', command: expect.stringContaining(command) }] : [],
        ]);
        if (command) expect(await paste(`${findings[0].command} --dry-run`)).toContain('dry run');
      }
    },
  );

  test.concurrent.each([
    ['kind: [', /Cannot read standard input: .*line 1/],
    ['# nothing', /There is no manifest in -/],
    ['just words', /document 1 is not an object/],
    [
      [claim('a'), app('Deployment', 'web', pods('web', '3' as never, podSpec('a')))],
      /Deployment of document 2, spec.replicas must be integer/,
    ],
    [[claim('a', '10GB')], /"10GB", which is not a quantity/],
    [
      '{ apiVersion: apps/v1, kind: deployment }',
      /no kind "deployment" in "apps\/v1".* Deployment in apps\/v1/,
    ],
    ['{ apiVersion: v1, kind: StatefulSet }', /no kind "StatefulSet" in "v1".* StatefulSet in apps\/v1/],
  ])('names what is wrong with %j', async (input, cause) => {
    expect(await preview('default', input)).toMatch(cause);
  });

  test.concurrent("passes over another project's kind of a familiar name", async () => {
    expect(await preview('default', '{ apiVersion: batch.volcano.sh/v1alpha1, kind: Job }')).toEqual([]);
  });
});
