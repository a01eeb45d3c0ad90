import { describe, expect, test } from '@jest/globals';
import { NOT_REPORTED, SHARED_FILE_SYSTEM } from '@stowage/kubelet-stats';
import fc from 'fast-check';
import { Quotas } from '../src/bounds.ts';
import { decide } from '../src/decisions/decide.ts';
import { UNASKED, withAnswer } from '../src/decisions/series.ts';
import { bytesIn, Gi, Mi } from '../src/decisions/sizes.ts';
import { claimOf, factsOf, MINUTE, NOW, policyFor, sampleOf, seriesOf } from './facts.ts';

/** The size that is asked for, or else the state. */
const outcome = (parts) => {
  const { request, state } = decide(factsOf(parts));
  return request?.record.size ?? state;
};
/** A sample each minute, of these many GiB in use. */
const using = (gibibytes, capacity = 10 * Gi, more = {}) => [
  seriesOf(...gibibytes.map((used, i) => sampleOf(used * Gi, i * MINUTE, capacity, more))),
];
const at = (gibibytes, capacity?, more?) => using([gibibytes, gibibytes], capacity, more);
const under = (annotations) => ({ policy: policyFor({ limit: '1Ti', ...annotations }) });
const inodes = (inodesUsed) => ({ inodes: 1000, inodesUsed, inodesFree: 1000 - inodesUsed });
const ago = (minutes) => new Date(NOW.getTime() - minutes * MINUTE).toISOString();

test('a raised quota counts only once Kubernetes enforces it', () => {
  const storage = (size) => ({ 'requests.storage': size });
  const raised = {
    metadata: { name: 'rule' },
    spec: { hard: storage('20Gi') },
    status: { hard: storage('3Gi'), used: storage('2Gi') },
  };
  expect(Quotas.project(raised).left).toEqual([['requests.storage', Gi]]);
});

describe('annotations', () => {
  test.each([
    ['none', [{ at: '50%' }], undefined],
    ["the class's", [{}, {}, {}, { limit: '4Gi' }], '4Gi'],
    ["the namespace's", [{}, {}, { limit: '3Gi' }, { limit: '4Gi' }], '3Gi'],
    ["the set's", [{ limit: '' }, { limit: '2Gi' }, { limit: '3Gi' }], '2Gi'],
    ["the claim's, past a mistyped one", [{ limit: ' 9Gi\n' }, { limit: '2GB' }], '9Gi'],
    ['none after a 0', [{ limit: '0' }, { limit: '2Gi' }], undefined],
  ])('the nearest limit wins: %s', (_, levels, limit) => {
    expect(policyFor(...levels)?.limit).toBe(limit);
  });

  test('each setting has its own nearest, and any ordinary spelling', () => {
    expect(
      policyFor({ at: ' 70 %' }, { limit: '1Ti' }, { by: '2048Mi', at: '10%' }, { pause: '360m' }),
    ).toEqual(policyFor({ at: '70.0%', by: '2Gi', pause: '6h' }, { limit: '1Ti' }));
  });

  test.each([
    [{ limit: '10GB' }, 'grow-limit of namespace x is "10GB", which is not a quantity'],
    [{ limit: '100' }, 'is "100", but must be a size of at least 1Mi'],
    [{ limit: '500m' }, 'write M or Mi'],
    [{ limit: '-1Gi' }, 'more than zero'],
    [{ limit: '1'.repeat(200_000) }, 'longer than 100 characters'],
    [{ limit: '1Ti', at: '80' }, 'or a share such as 20%'],
    [{ limit: '1Ti', at: '101%' }, 'from 1% to 100%'],
    [{ limit: '1Ti', by: '0%' }, 'from 1% to 1000%'],
    [{ limit: '1Ti', by: '\u001b[2J%' }, '"\\u001b[2J%"'],
    [{ limit: '1Ti', pause: '1 day' }, 'a duration of up to 168h'],
    [{ limt: '1Ti' }, 'grow-limt of namespace x is unknown. There are stowage.dev/grow-limit'],
    [{ 'stowage.dev/growLimit': '1Ti' }, 'growLimit of namespace x is unknown'],
  ])('a mistyped one is named, with its object and the cause: case %#', (annotations, words) => {
    expect(policyFor({}, {}, annotations)).toEqual({ problem: expect.stringContaining(words) });
  });
});

describe("topolvm's annotations", () => {
  const named = (values) =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [`resize.topolvm.io/${key}`, value]));
  const topolvm = (values, enabled = 'true') =>
    policyFor(named({ storage_limit: '100Gi', ...values }), {}, {}, named({ enabled }));

  test.each([
    ['11% free', {}, at(8.9), 'Enough'],
    ['9% free', {}, at(9.1), '11Gi'],
    ["9% free beside root's reserve", {}, at(7, 10 * Gi, { availableBytes: 0.9 * Gi }), '11Gi'],
    ['a threshold that is the free share', { threshold: '30%', increase: '25%' }, at(7.1), '13Gi'],
    ['sizes', { threshold: '3Gi', increase: '20Gi' }, at(7.1), '30Gi'],
    ['11% of inodes free', {}, at(1, 10 * Gi, inodes(890)), 'Enough'],
    ['a threshold of inodes', { 'inodes-threshold': '15%' }, at(1, 10 * Gi, inodes(890)), '11Gi'],
    ['a limit', { storage_limit: '10500Mi' }, at(9.1), '10500Mi'],
  ])('with %s', (_, values, series, expected) => {
    expect(outcome({ policy: topolvm(values), series })).toBe(expected);
  });

  test("they need the class's consent and a limit, and yield to the claim's own", () => {
    expect([topolvm({}, 'false'), topolvm({ storage_limit: '0' })]).toEqual([undefined, undefined]);
    const both = policyFor(
      { limit: '5Gi', ...named({ storage_limit: '9Gi' }) },
      {},
      {},
      named({ enabled: 'true' }),
    );
    expect(both).toEqual(policyFor({ limit: '5Gi' }));
    expect(topolvm({ 'inodes-threshold': '1Gi' }).problem).toContain('must be a share');
  });
});

describe('a claim of 10Gi', () => {
  const grown = (last) => claimOf({ last: { time: ago(60), size: '10Gi', ...last } });
  const quota = (size) => ({ bounds: [{ size, state: 'QuotaExceeded', warning: 'full' }] });
  const DOWN = { reason: 'Unreachable', message: 'down', node: 'a' };
  const full = (minute) => sampleOf(9 * Gi, minute * MINUTE);
  const refusal = (status = {}) => ({
    allocatedResources: { storage: '12Gi' },
    allocatedResourceStatuses: { storage: 'ControllerResizeInfeasible' },
    ...status,
  });
  const asked = (request, status, size = request) => ({
    claim: claimOf({ request, status, last: { time: ago(1), size } }),
  });

  test.each([
    ['just under 80%', { series: at(7.99) }, 'Enough'],
    ['at 80%', { series: at(8) }, '12Gi'],
    [
      "at 80% of what root's reserve leaves",
      { series: at(7.6, 10 * Gi, { availableBytes: 1.9 * Gi }) },
      '12Gi',
    ],
    ['so full that one step would not do', { series: at(10) }, '13Gi'],
    ['at 80% of its inodes', { series: at(1, 10 * Gi, inodes(800)) }, '12Gi'],
    ['with more left than a size', { ...under({ at: '1Gi' }), series: at(8.9) }, 'Enough'],
    ['with less', { ...under({ at: '1Gi' }), series: at(9.1) }, '12Gi'],
    ['with a small share for a step', { ...under({ by: '1%' }), series: at(8) }, '11Gi'],
    ['with a small size for a step', { ...under({ by: '100Mi' }), series: at(8) }, '10340Mi'],
    ['that asked for less than it got', { claim: claimOf({ request: '1Gi' }) }, '12Gi'],
    ['that fills slowly', { series: using([5, 5.1]) }, 'Enough'],
    ['that would be full in minutes', { series: using([3, 4, 5]) }, '22Gi'],
    ['that has taken one large file', { series: using([1, 1, 5]) }, '19Gi'],
    ['that is being emptied', { series: using([7, 2]) }, 'Enough'],
    [
      'that fills steadily, before a pause',
      { ...under({ pause: '6h' }), series: using([7.8, 7.9, 8]) },
      '57Gi',
    ],
    [
      'after a burst, before a pause',
      { ...under({ pause: '6h' }), series: using([...Array(60).fill(7.9), 8]) },
      '14Gi',
    ],
    ['whose first rate may be a burst', { ...under({ pause: '6h' }), series: using([7.9, 8]) }, 'Enough'],
    ['whose first rate was one', { ...under({ pause: '6h' }), series: using([7.9, 8, 8]) }, '12Gi'],
    ['that cannot wait to find out', { ...under({ pause: '6h' }), series: using([7, 8]) }, '23Gi'],

    ['near its limit', under({ limit: '11500M' }), '11500M'],
    ['at its limit', under({ limit: '10240Mi' }), 'LimitReached'],
    ['at its limit, without need', { ...under({ limit: '10Gi' }), series: at(1) }, 'Enough'],
    ['with some quota left', quota('11Gi'), '11Gi'],
    ['with none', quota('10Gi'), 'QuotaExceeded'],
    ['of a class without expansion', { storageClass: {} }, 'ClassCannotGrow'],
    ['without a class', { storageClass: undefined }, 'ClassCannotGrow'],
    ['in a move', { isMoving: true }, 'Moving'],
    ['in its pause', { ...under({ pause: '61m' }), claim: grown() }, 'Paused'],
    ['after its pause', { ...under({ pause: '1h' }), claim: grown() }, '12Gi'],
    [
      'whose last growth is dated years ahead',
      { ...under({ pause: '1h' }), claim: grown({ time: ago(-2e6) }) },
      '12Gi',
    ],
    ['whose record is damaged', { claim: grown({ fileSystem: null }) }, '12Gi'],

    ['without a pod', { series: [] }, 'NotMounted'],
    ['whose kubelet has not been asked', { series: [UNASKED] }, 'Measuring'],
    ['without figures', { series: [seriesOf(NOT_REPORTED)] }, 'NotReported'],
    ['with a sample of unknown age', { series: [seriesOf(full(0), full(0))] }, 'Measuring'],
    ['with a first sample that was seen to arrive', { series: [seriesOf(NOT_REPORTED, full(0))] }, '12Gi'],
    ['with one that followed a failure', { series: [seriesOf(DOWN, full(0))] }, 'Measuring'],
    ['with a sample that may predate its last growth', { freshAfter: 1 }, 'Measuring'],
    ['on a dead node', { series: [seriesOf(full(0), full(1), DOWN)] }, 'Unreachable'],
    ['on a node that has failed once', { series: [seriesOf(full(0), DOWN, full(2))] }, '12Gi'],
    ['on a node whose clock was set back', { series: [seriesOf(sampleOf(Gi, 0), full(-600))] }, '12Gi'],
    [
      'on a dead node, one that is years ahead, and a third',
      { series: [seriesOf(DOWN), seriesOf(sampleOf(Gi, 1e11), sampleOf(Gi, 2e11)), ...at(9)] },
      '12Gi',
    ],
    [
      'whose file system did not follow',
      { claim: grown({ fileSystem: { bytes: 10 * Gi, inodes: 0 } }) },
      'FileSystemNotGrown',
    ],
    ['whose file system did', { claim: grown({ fileSystem: { bytes: 9 * Gi, inodes: 0 } }) }, '12Gi'],
    [
      'on a share whose size drifts',
      { claim: grown({ fileSystem: { bytes: 8 * Gi - Mi, inodes: 0 } }), series: at(7, 8 * Gi) },
      'FileSystemNotGrown',
    ],
    [
      'whose driver counts the inodes in use as all that there are',
      { claim: grown({ fileSystem: { bytes: 8 * Gi, inodes: 990 } }), series: at(1, 10 * Gi, inodes(1000)) },
      'FileSystemNotGrown',
    ],
    [
      'whose storage had rounded its first size up',
      { claim: grown({ from: '1Gi', fileSystem: { bytes: 8 * Gi, inodes: 0 } }) },
      '12Gi',
    ],
    [
      'that has moved off the storage that refused it',
      { ...under({ pause: '6h' }), claim: grown({ volume: 'old', refused: '11Gi' }) },
      '12Gi',
    ],
    [
      'whose inodes did not',
      { claim: grown({ fileSystem: { bytes: 9 * Gi, inodes: 1000 } }), series: at(1, 10 * Gi, inodes(900)) },
      'FileSystemNotGrown',
    ],
    [
      'that has since moved to less',
      { claim: grown({ size: '30Gi', fileSystem: { bytes: 25 * Gi, inodes: 0 } }) },
      '12Gi',
    ],
    ['on a larger share', { series: at(90, 100 * Gi) }, 'SharedFileSystem'],
    ["on the node's disk", { series: [seriesOf(SHARED_FILE_SYSTEM), ...at(9)] }, 'SharedFileSystem'],
    ["in another claim's folder", { isShared: true }, 'SharedFileSystem'],
    ['that is raw', { claim: claimOf({ spec: { volumeMode: 'Block' } }) }, 'BlockVolume'],
    ['that is read-only', { claim: claimOf({ spec: { accessModes: ['ReadOnlyMany'] } }) }, 'ReadOnly'],

    ['that is growing', asked('11Gi'), 'Growing'],
    ['that was refused', asked('12Gi', refusal()), '11Gi'],
    [
      'that was refused, and has a lower limit now',
      { ...under({ limit: '11G' }), ...asked('12Gi', refusal()) },
      '10241Mi',
    ],
    [
      'that was refused one Gi more',
      asked('11Gi', refusal({ allocatedResources: { storage: '11Gi' } })),
      '10241Mi',
    ],
    ["that was refused someone else's request", asked('12Gi', refusal(), '11Gi'), 'ResizeRefused'],
    [
      'that its node refused',
      asked('12Gi', { allocatedResourceStatuses: { storage: 'NodeResizeInfeasible' } }),
      'ResizeRefused',
    ],
    [
      'that was refused the least step',
      asked('10241Mi', refusal({ allocatedResources: { storage: '10241Mi' } })),
      'ResizeRefused',
    ],
    [
      'that was refused less than that',
      asked('10485761Ki', refusal({ allocatedResources: { storage: '10485761Ki' } })),
      'ResizeRefused',
    ],
    ['that would ask for the refused size again', { claim: grown({ refused: '12Gi' }) }, '11Gi'],
    ['that was refused any step', { claim: grown({ refused: '11Gi' }) }, 'ResizeRefused'],
    [
      'whose limit is now below that',
      { ...under({ limit: '11G' }), claim: grown({ refused: '11Gi' }) },
      '11G',
    ],

    [
      'with larger peers',
      { series: [], peers: [claimOf({ capacity: '15Gi' }), claimOf({ capacity: '20Gi' })] },
      '20Gi',
    ],
    [
      'with a peer past its limit',
      { ...under({ limit: '15Gi' }), series: [], peers: [claimOf({ capacity: '20Gi' })] },
      '15Gi',
    ],
    ['with a peer that has only asked', { series: [], peers: [claimOf({ request: '20Gi' })] }, 'NotMounted'],
  ])('%s', (_, parts, expected) => {
    expect(outcome({ series: at(9), ...parts })).toBe(expected);
  });
});

describe('with a kubelet that caches, and storage that takes its time', () => {
  const TICK = 20_000;
  const ticks = (least, most) => fc.integer({ min: least, max: most });
  const world = {
    startGi: ticks(1, 200),
    annotations: fc.record({
      at: fc.constantFrom('50%', '80%', '95%', '500Mi'),
      by: fc.constantFrom('1%', '20%', '10Mi', '5Gi'),
      pause: fc.constantFrom('0s', '10m', '2h'),
    }),
    cacheTicks: fc.array(ticks(3, 6), { minLength: 1 }),
    resizeTicks: ticks(1, 6),
    skewMs: ticks(-1e11, 1e11),
  };

  /** Plays six hours, in which the controller polls once a minute. */
  function play({ startGi, annotations, cacheTicks, resizeTicks, skewMs, ...rest }) {
    const { limit = '1Pi', startShare, perTick = 0, restarts = [], byHandAt } = rest;
    const policy = policyFor({ ...annotations, limit });
    const fileSystem = () => Math.floor(0.95 * bytesIn(capacity));
    let capacity = `${startGi}Gi`;
    let [request, used] = [capacity, Math.floor(startShare * fileSystem())];
    let last, sample, series, freshAfter, doneAt;
    let [samples, sampleAt, wasFull] = [0, 0, false];
    const requests = [];
    for (let tick = 0; tick < 1080; tick++) {
      const ms = tick * TICK;
      used += perTick;
      wasFull ||= used >= fileSystem();
      used = Math.min(used, fileSystem());
      if (tick === sampleAt) {
        sample = sampleOf(used, ms + skewMs, fileSystem());
        sampleAt += cacheTicks[samples++ % cacheTicks.length];
      }
      if (tick === byHandAt && requests.length === 0) [request, doneAt] = [`${startGi * 4}Gi`, tick];
      if (tick === doneAt) [capacity, freshAfter] = [request, ms];
      if (tick === 0 || restarts.includes(tick)) [series, freshAfter] = [UNASKED, ms];
      if (tick % 3 !== 0) continue;
      series = withAnswer(series, sample, ms);
      const [claim, now] = [claimOf({ capacity, request, last }), new Date(NOW.getTime() + ms)];
      const record = decide(factsOf({ claim, policy, series: [series], freshAfter, now })).request?.record;
      if (!record) continue;
      [last, request, doneAt] = [record, record.size, tick + resizeTicks];
      requests.push({ ms, bytes: bytesIn(request) });
    }
    return { requests, wasFull, pauseMs: policy.pauseMs };
  }
  const check = (more, holds) =>
    fc.assert(fc.property(fc.record({ ...world, ...more }), holds), { seed: 1, numRuns: 40 });

  test('a steady writer never fills the volume, and the pause is kept', () => {
    check({ minutesLeft: ticks(10, 100) }, ({ minutesLeft, ...given }) => {
      const perTick = Math.floor((0.6 * given.startGi * Gi) / (3 * minutesLeft));
      const { requests, wasFull, pauseMs } = play({ ...given, startShare: 0.3, perTick });
      expect(wasFull).toBe(false);
      expect(requests.slice(1).filter(({ ms }, i) => ms - requests[i].ms < pauseMs)).toEqual([]);
    });
  });

  test('one need is one growth, whenever the controller restarts', () => {
    check({ restarts: fc.array(ticks(0, 60)) }, (given) => {
      expect(play({ ...given, startShare: 1 }).requests).toHaveLength(1);
    });
  });

  test('and none if someone has met it by hand', () => {
    check({ restarts: fc.array(ticks(0, 60)), byHandAt: ticks(0, 2) }, (given) => {
      expect(play({ ...given, startShare: 1 }).requests).toEqual([]);
    });
  });

  test('requests only rise, and the last is the limit itself', () => {
    check({ moreBytes: ticks(1, 50 * Gi), restarts: fc.array(ticks(0, 60)) }, ({ moreBytes, ...given }) => {
      const limit = given.startGi * Gi + moreBytes;
      const annotations = { ...given.annotations, pause: '0s' };
      const { requests } = play({
        ...given,
        annotations,
        limit: String(limit),
        startShare: 0,
        perTick: 9000 * Mi,
      });
      const sizes = requests.map(({ bytes }) => bytes);
      expect([sizes, sizes.at(-1)]).toEqual([[...new Set(sizes)].sort((a, b) => a - b), limit]);
    });
  });
});
