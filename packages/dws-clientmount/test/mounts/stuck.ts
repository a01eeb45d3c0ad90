import { describe, expect, test } from '@jest/globals';
import { eventually } from '@stowage/testing';
import { mount, readyIn, volume } from '../fixtures.ts';
import { at, expectNothingLeft, hang, node, occupy, ran, readiness } from './site.ts';

describe('busy and hung mounts', () => {
  test('a busy mount is Major and keeps its finalizer, until its user ends', async () => {
    await node.addVolume('vg/lv');
    await node.start();
    await node.mounted('job', [volume('xfs', 'vg/lv', at('a'))]);
    const user = await occupy('a');
    await node.remove('job');
    expect(readiness(await node.fails('job', 'target is busy'))).toEqual(['unmounted false']);
    await node.mounted('other', [mount(at('b'))]);
    expect(await node.mounts()).toEqual(['a xfs', 'b tmpfs']);
    await user.stop();
    await node.gone('job');
    expect(await node.remains()).toEqual(['other']);
  });

  test('a command past its deadline is killed with its helpers', async () => {
    await node.start('--command-timeout=2');
    const mend = await node.hook('mount', 'echo "no answer from the MGS" >&2; sleep 3600');
    await node.create('job', [mount(at('a'))]);
    await node.fails('job', 'mount did not finish in 2 s: no answer from the MGS');
    // A helper that lived on would still hold the lock.
    await mend();
    await node.reports('job', readyIn('mounted'));
  });

  test('no second command joins one that cannot be killed, after a restart too', async () => {
    const daemon = await node.start('--command-timeout=2');
    const letGo = await hang('mount', { unkillable: true });
    await node.create('job', [mount(at('a'))]);
    await node.fails('job', 'is still running');
    await daemon.stop();
    await node.remove('job');
    await node.start();
    await node.fails('job', `Cannot unmount ${at('a').mountPath}: An earlier command`);
    expect(await ran('mount')).toHaveLength(1);
    await letGo();
    await node.gone('job');
    await expectNothingLeft();
  });

  test('a mount command that outlives the daemon is not repeated', async () => {
    await node.addVolume('vg/raw');
    const daemon = await node.start();
    const letGo = await hang('mount');
    await node.create('job', [volume('none', 'vg/raw', at('raw'))]);
    await eventually(async () => (await ran('mount')).length > 0);
    await daemon.stop();
    await node.start();
    await node.fails('job', 'is still running');
    await letGo();
    await node.reports('job', readyIn('mounted'));
    expect([await ran('mount'), await node.mounts()].map(({ length }) => length)).toEqual([1, 1]);
  });

  test('many hung mounts delay no other object, not even of the same volume group', async () => {
    for (const name of ['a', 'b']) await node.addVolume(`vg/${name}`);
    await node.start('--command-timeout=3600');
    const letGo = await hang('mount', { on: 'hung' });
    await node.create('hung', [volume('xfs', 'vg/a', at('hung'))]);
    for (let i = 0; i < 17; i++) await node.create(`hung-${i}`, [mount(at(`hung-${i}`))]);
    await eventually(async () => (await ran('mount')).length === 18);
    await node.mounted('healthy', [volume('xfs', 'vg/b', at('healthy'))]);
    await node.deleted('healthy');
    await letGo();
    await eventually(async () => expect(await node.mounts()).toHaveLength(18));
  });

  test.each(['lvs', 'lvchange'])(
    'while %s hangs, the others of its group say that they wait for it',
    async (command) => {
      for (const name of ['a', 'b']) await node.addVolume(`vg/${name}`);
      await node.start('--command-timeout=3600');
      const letGo = await hang(command);
      await node.create('hung', [volume('xfs', 'vg/a', at('a'))]);
      await eventually(async () => (await ran(command)).length > 0);
      await node.create('behind', [volume('xfs', 'vg/b', at('b'))]);
      const debugMessage = expect.stringMatching(
        `^Waiting for "${command} .*", which holds volume group vg$`,
      );
      await node.reports('behind', {
        allReady: false,
        mounts: [{ state: 'mounted', ready: false }],
        error: { type: 'Internal', severity: 'Minor', debugMessage },
      });
      await letGo();
      for (const name of ['hung', 'behind']) await node.reports(name, readyIn('mounted'));
    },
  );

  test('a mounted file system that stops answering is Major', async () => {
    await node.start('--command-timeout=2');
    await node.mounted('job', [mount(at('a'))]);
    const letGo = await hang('stat');
    await node.fails('job', 'stat did not finish');
    await letGo();
    await node.reports('job', readyIn('mounted'));
  });
});
