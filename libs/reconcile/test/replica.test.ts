import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { indexBy } from '../src/cache/index-by.ts';
import { Replica, type Change, type Confirmation } from '../src/cache/replica.ts';
import { Store } from '../src/cache/store.ts';
import { ConfigMap } from '../src/kinds/builtin.ts';

const KEYS = ['a', 'b'];
const byParity = indexBy(ConfigMap, ({ data }) => String(Number(data?.['edit']) % 2));
const key = fc.constantFrom(...KEYS);
const moves = fc.array(
  fc.oneof(
    fc.record({ move: fc.constant('theirs'), key, deletes: fc.boolean() }),
    fc.record({ move: fc.constant('ours'), key, deletes: fc.boolean() }),
    fc.record({ move: fc.constant('reply'), pick: fc.nat(), lost: fc.boolean() }),
    fc.record({ move: fc.constant('reply'), pick: fc.nat(), lost: fc.constant(false) }),
    fc.record({ move: fc.constant('event') }),
    fc.record({ move: fc.constant('event') }),
    fc.record({ move: fc.constant('list') }),
  ),
  { maxLength: 40, size: 'max' },
);

interface Entry {
  key: string;
  revision: number;
  object: ConfigMap | undefined;
  ours: boolean;
}

/** Plays other parties' writes, our own, their replies, the watch and lists in any order against a log of the truth. */
function play(script: typeof moves extends fc.Arbitrary<infer T> ? T : never) {
  // From 95, so that versions change length on the way.
  const log: Entry[] = [];
  const revision = () => 95 + log.length;
  const stateAt = (name: string, at: number) =>
    log.findLast((entry) => entry.key === name && entry.revision <= at)?.object;
  const changes: Change[] = [];
  const store = new Store(() => undefined);
  store.indexed(byParity);
  const replica = new Replica(store, (change) => changes.push(change));
  const inFlight: { end: (confirmation?: Confirmation) => void; confirmation: Confirmation; entry: Entry }[] =
    [];
  const confirmed = new Map<string, number>();
  let watched = revision();
  let listing: number | undefined;

  const write = (name: string, deletes: boolean, ours: boolean) => {
    const before = stateAt(name, Infinity);
    const next = revision() + 1;
    const metadata = {
      name,
      uid: before?.metadata.uid ?? `uid-${next}`,
      resourceVersion: String(next),
      creationTimestamp: '',
    };
    const entry = {
      key: name,
      revision: next,
      ours,
      object: deletes && before ? undefined : { metadata, data: { edit: String(next) } },
    };
    log.push(entry);
    return { entry, base: before?.metadata.resourceVersion };
  };
  const reply = (pick: number, lost: boolean) => {
    const [flight] = inFlight.splice(pick % inFlight.length, 1);
    if (flight && !lost)
      confirmed.set(flight.entry.key, Math.max(flight.entry.revision, confirmed.get(flight.entry.key) ?? 0));
    flight?.end(lost ? undefined : flight.confirmation);
  };
  const event = () => {
    const entry = listing === undefined ? log.find((candidate) => candidate.revision > watched) : undefined;
    if (!entry) return false;
    watched = entry.revision;
    replica.see(entry.key, { version: String(watched), object: entry.object });
    replica.advance(String(watched));
    return true;
  };
  const list = () => {
    if (listing === undefined) {
      replica.beginList();
      listing = revision();
      return;
    }
    const objects = KEYS.flatMap((name) => stateAt(name, listing!) ?? []);
    replica.endList(new Map(objects.map((object) => [object.metadata.name, object])), String(listing));
    [watched, listing] = [listing, undefined];
  };
  const checkFreshness = () => {
    for (const [name, since] of confirmed) {
      const allowed = log
        .filter((entry) => entry.key === name && entry.revision >= since)
        .map(({ object }) => object);
      expect(allowed).toContain(store.objects.get(name));
    }
  };

  for (const step of script) {
    if (step.move === 'theirs') write(step.key, step.deletes, false);
    if (step.move === 'ours') {
      const end = replica.beginWrite(step.key);
      const { entry, base } = write(step.key, step.deletes, true);
      // The reply to a deletion carries no new version.
      const version = entry.object ? String(entry.revision) : base!;
      inFlight.push({ end, entry, confirmation: { version, base, object: entry.object, author: 'us' } });
    }
    if (step.move === 'reply') reply(step.pick, step.lost);
    if (step.move === 'event') event();
    if (step.move === 'list') list();
    checkFreshness();
  }
  while (inFlight.length > 0) reply(0, false);
  if (listing !== undefined) list();
  while (event()) checkFreshness();
  return { log, changes, store, truth: KEYS.flatMap((name) => stateAt(name, Infinity) ?? []) };
}

const check = (assertion: (result: ReturnType<typeof play>) => void) =>
  fc.assert(
    fc.property(moves, (script) => assertion(play(script))),
    { seed: 1, numRuns: 600 },
  );

test('the cache is never older than a confirmed write, and ends at the truth with its indexes right', () => {
  check(({ store, truth }) => {
    expect(new Set(store.objects.values())).toEqual(new Set(truth));
    for (const parity of ['0', '1']) {
      const expected = truth.filter((object) => byParity.valuesOf(object).includes(parity));
      expect([...store.indexed(byParity).get(parity)].sort()).toEqual(
        expected.map(({ metadata }) => metadata.name),
      );
    }
  });
});

test('a change is put down to its author only if it holds that one write, and never a deletion or a namesake', () => {
  check(({ log, changes }) => {
    for (const { key: name, previous, object, author } of changes) {
      if (previous && object) expect(object.metadata.uid).toBe(previous.metadata.uid);
      if (!author) continue;
      const history = log.filter((entry) => entry.key === name);
      const at = history.findIndex((entry) => entry.object === object);
      expect(object).toBeDefined();
      expect(history[at]?.ours).toBe(true);
      expect(history[at - 1]?.object).toBe(previous);
    }
  });
});

test('an echo that overtakes its reply still counts as the author’s own', () => {
  const { changes } = play([{ move: 'ours', key: 'a', deletes: false }, { move: 'event' }]);
  expect(changes.map(({ author }) => author)).toEqual(['us']);
});
