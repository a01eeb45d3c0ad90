import { describe, expect, test } from '@jest/globals';
import { ConfigMap } from '@stowage/reconcile';
import { eventually, restore } from '@stowage/testing';
import { readFile, writeFile } from 'node:fs/promises';
import { ClientMount } from '../../src/api.ts';
import { mount, readyIn, volume } from '../fixtures.ts';
import { at, cluster, expectNothingLeft, node, occupy, ran } from './site.ts';

describe('the record', () => {
  test('an edited or removed entry is unmounted, an unchanged or broken one is not', async () => {
    await node.addVolume('vg/lv');
    await node.start();
    const kept = mount(at('kept'));
    await node.mounted('job', [volume('xfs', 'vg/lv', at('old')), mount(at('removed')), kept]);
    await node.sh('touch kept/file');
    await node.edit('job', { mounts: [kept, volume('xfs', 'vg/lv', at('new'))] });
    await node.reports('job', readyIn('mounted', 2));
    expect(await node.mounts()).toEqual(['kept tmpfs', 'new xfs']);

    await node.edit('job', { mounts: [{ ...kept, userID: -1 }] });
    await eventually(async () => (await node.get('job'))!.status!.error?.severity === 'Fatal');
    expect([await node.mounts(), await node.sh('ls kept')]).toEqual([['kept tmpfs'], 'file']);
    await node.deleted('job');
    await expectNothingLeft();
  });

  test('nested mounts are made from the outside in and removed from the inside out', async () => {
    await node.addVolume('vg/lv');
    await node.start();
    const inner = mount(at('a/b/c'));
    await node.mounted('job', [inner]);
    await node.edit('job', { mounts: [inner, volume('xfs', 'vg/lv', at('a'))] });
    await node.reports('job', readyIn('mounted', 2));
    expect(await node.sh('stat -fc %T a a/b/c')).toBe('xfs\ntmpfs');
    await node.deleted('job');
    expect((await ran('umount')).map((command) => command.split('/').at(-1))).toEqual(['c', 'c', 'a']);
    await expectNothingLeft();
  });

  test('an object that loses its finalizer and goes is swept, while the daemon is down or up', async () => {
    const finalizer = 'nnf.cray.hpe.com/nnf_clientmount';
    await node.addVolume('vg/lv');
    const daemon = await node.start(`--finalizer=${finalizer}`);
    await node.mounted('down', [volume('xfs', 'vg/lv', at('down'))]);
    for (const name of ['up', 'stays']) await node.mounted(name, [mount(at(name))]);
    expect((await node.get('up'))!.metadata.finalizers).toEqual([finalizer]);
    const strip = async (name: string) => {
      await node.remove(name);
      await node.patch(name, { metadata: { finalizers: null } });
    };
    await daemon.stop();
    await strip('down');
    await node.start(`--finalizer=${finalizer}`);
    await eventually(async () => expect(await node.remains()).toEqual(['stays', 'up']));

    const user = await occupy('up');
    await strip('up');
    await user.stop();
    await eventually(async () => expect(await node.remains()).toEqual(['stays']));
    expect(await node.mounts()).toEqual(['stays tmpfs']);
  });

  test('a restore unmounts nothing, though the daemon is back before its objects, for an hour', async () => {
    await node.addVolume('vg/lv');
    let daemon = await node.start();
    await node.mounted('job', [volume('xfs', 'vg/lv', at('a'))]);
    await node.mounted('lost', [mount(at('b'))]);
    await daemon.stop();
    const early = async () => {
      daemon = await node.start();
      await eventually(() => /Keeping the mounts.*"key":"job"|Ran umount/.test(daemon.output()));
    };
    const only = ({ metadata }) => metadata.namespace === node.name;
    await node.patch('lost', { metadata: { finalizers: null } });
    await node.remove('lost');
    await restore(cluster, { order: [early, ConfigMap, ClientMount], only });
    await node.reports('job', readyIn('mounted'));
    expect([await ran('umount'), await node.mounts()]).toEqual([[], ['a xfs', 'b tmpfs']]);

    await daemon.stop();
    const file = `${node.stateDir}/marker`;
    const marker = JSON.parse(await readFile(file, 'utf8'));
    await writeFile(file, JSON.stringify({ ...marker, lostAt: marker.lostAt - 3_600_000 }));
    await node.start();
    await eventually(async () => expect(await node.mounts()).toEqual(['a xfs']));
  });

  test('a damaged record is reported and unmounts nothing, with or without its object', async () => {
    const daemon = await node.start();
    for (const name of ['job', 'orphan'])
      await node.mounted(name, [mount({ ...at(name), options: 'flock' })]);
    await daemon.stop();
    const file = (name: string) => `${node.stateDir}/records/${name}`;
    const sound = await readFile(file('job'), 'utf8');
    await writeFile(file('job'), sound.replace('flock', 'glock'));
    await writeFile(file('orphan'), '{"version": 1, "sha');
    await writeFile(file('job.bak'), sound);
    await node.patch('orphan', { metadata: { finalizers: null } });
    for (const name of ['job', 'orphan']) await node.remove(name);

    const restarted = await node.start('--metrics-bind-address=127.0.0.1:0');
    await node.fails('job', `The record ${file('job')} is damaged`);
    for (const name of ['orphan', 'job.bak'])
      await eventually(() => restarted.output().includes(`The record ${file(name)} is damaged`));
    const [, port] = /"metrics":(\d+)/.exec(restarted.output())!;
    const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
    expect(metrics).toContain('\nstowage_clientmount_damaged_records 3\n');
    expect(await ran('umount')).toEqual([]);

    await writeFile(file('job'), sound);
    await node.gone('job');
    expect(await node.mounts()).toEqual(['orphan tmpfs']);
  });

  test('a mount that is out of sight, as its root is no longer given to the pod, is not forgotten', async () => {
    const [former, mountPath] = [`${node.stage}/former`, `${node.stage}/former/a`];
    const daemon = await node.start(`--mount-root=${former}`);
    await node.mounted('job', [mount({ mountPath })]);
    await daemon.stop();
    await node.sh('mkdir aside; mount -n --move ../former/a aside');
    const blind = await node.start();
    await node.remove('job');
    await node.fails('job', `${former} is no longer a mount root`);
    expect(await node.remains()).toEqual(['job']);

    await blind.stop();
    await node.sh('mount -n --move aside ../former/a');
    await node.start(`--mount-root=${former}`);
    await node.gone('job');
    expect(await node.sh('ls ../former')).toBe('');
  });

  test('nothing is mounted that could not be recorded', async () => {
    await node.sh('mkdir -p ../state/records; mount -n -t tmpfs -o ro full ../state/records');
    await node.start();
    await node.create('job', [mount(at('a'))]);
    await node.fails('job', 'read-only file system');
    expect(await node.commands()).toEqual([]);
  });

  test('a second daemon on the same record does not start, nor one whose record a mount could cover', async () => {
    await node.start();
    const [second, covered] = [node.launch(), node.launch(`--state-dir=${node.root}/state`)];
    expect([await second.exited, await covered.exited]).toEqual([1, 1]);
    expect(second.output()).toContain('Another mounter is using');
    expect(covered.output()).toContain('must not lie in one another');
  });
});
