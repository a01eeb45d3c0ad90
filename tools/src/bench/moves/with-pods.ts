// Usage: with-pods.ts SETTINGS. Runs beside a cluster that `onRealCluster` has made.
import { execute } from '@stowage/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { exitAfter, say } from '../../process.ts';
import { Results, type Figures, type Settings } from '../figures.ts';
import { firstRelease, floor, rsync, stowage, type Contestant } from './contestants.ts';
import { watchCopierMemory } from './copier-memory.ts';
import { Site } from './site.ts';
import { watchSteps } from './timeline.ts';
import { fill, VOLUMES } from './volumes.ts';

/** A real volume's files are not all seconds old, and the copier reads such files twice. */
const SETTLE_MS = 6000;

const { runs, volumes, releaseBin } = JSON.parse(process.argv[2] ?? '') as Settings;
const [results, details, steps] = [new Results(), new Results(), new Results()];

await exitAfter(async () => {
  if (!releaseBin) say('The first release does not run, for want of --release-bin');
  for (const name of volumes) {
    const volume = VOLUMES[name];
    const contestants = { floor, stowage, ...(volume.isContested && (await rivals())) };
    const site = await Site.create(name, volume);
    fill(await site.path(), volume);
    await site.writer.scale(1, site.claimName);
    await site.writer.firstWriteAfter(0);
    for (let run = 0; run < runs; run++) {
      for (const [label, contestant] of Object.entries(contestants)) {
        await execute('sync', ['--file-system', await site.path()]);
        await sleep(SETTLE_MS);
        const figures =
          contestant === stowage ? await inDetail(site, name) : (await race(site, contestant)).figures;
        results.add(`${name}: ${label}`, figures);
        await site.removeAllBut((await site.volume()).metadata.name);
      }
    }
    await site.writer.stop(site.claimName);
    await site.removeAllBut();
  }
  results.print();
  say();
  details.print();
  say("\nStowage's cut-over, in seconds from the last write:");
  steps.print();
  return 0;
});

async function rivals(): Promise<Record<string, Contestant>> {
  return {
    ...(releaseBin && { 'first release': firstRelease(releaseBin) }),
    'rsync twice': await rsync({ checksum: false }),
    'rsync twice, checksum': await rsync({ checksum: true }),
  };
}

/** The whole time ends with the command, or with the new pod's first write if that comes later. */
async function race(
  site: Site,
  contestant: Contestant,
): Promise<{ figures: Figures; downAt: number; down: number }> {
  const began = Date.now();
  await contestant(site);
  const returned = Date.now();
  const { at } = await site.writer.firstWriteAfter(began);
  const gap = await site.writer.longestGap(began, at);
  const figures = { 'Longest gap (s)': gap.seconds, 'Whole (s)': (Math.max(returned, at) - began) / 1000 };
  return { figures, downAt: gap.began, down: gap.seconds };
}

async function inDetail(site: Site, row: string): Promise<Figures> {
  const walkBegan = performance.now();
  // The size makes it ask for each file's status.
  await execute('find', [await site.path(), '-size', '+1000G']);
  const walk = (performance.now() - walkBegan) / 1000;

  const [peak, stepsFrom] = [watchCopierMemory(), await watchSteps(site)];
  const { figures, downAt, down } = await race(site, stowage);
  details.add(`${row}: stowage`, { "Copier's peak (MiB)": peak(), 'One walk by find (s)': walk });
  steps.add(`${row}: cut-over`, { ...(await stepsFrom(downAt)), 'First write': down });
  return figures;
}
