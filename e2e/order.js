/** jest's sequencer. The order is fixed, and the charts' tests come last, since they leave all that they made. */
export default class {
  sort(tests) {
    const rank = ({ path }) => (path.endsWith('charts.e2e.ts') ? `1${path}` : `0${path}`);
    return tests.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1));
  }

  cacheResults() {}
}
