export const STYLE = `
:root { color-scheme: light dark; --line: #8884; --red: #d1342f; --yellow: #b87400; --green: #23864b; --blue: #3b74d1 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 90rem; margin: 0 auto; padding: 0 1.5rem 3rem }
h2 { margin-top: 2.2rem }
.lead { font-size: 1.15rem }
.scroll { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .6rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; white-space: nowrap }
th button { all: unset; cursor: pointer; font-size: .8rem }
th button:focus-visible { outline: 2px solid var(--blue) }
th[aria-sort=ascending] button::after { content: ' ▲' }
th[aria-sort=descending] button::after { content: ' ▼' }
input { font: inherit; width: 20rem; max-width: 90%; padding: .3rem .5rem; margin: 0 .6rem .6rem 0 }
code { display: block; margin-top: .2rem; user-select: all }
svg { width: 100%; min-width: 12rem; height: 1rem; vertical-align: middle }
.right { text-align: right }
.prose { white-space: normal; overflow-wrap: anywhere }
.chart { width: 35% }
.dim { opacity: .6 }
.red, .critical { color: var(--red) }
.yellow, .warning { color: var(--yellow) }
.green, .freeable { color: var(--green) }
.requested { color: #8886 }
.used { color: var(--blue) }
rect { fill: currentColor; height: 100% }
`;

/** It only reorders and hides rows, so the page is whole without it. */
export const SCRIPT = `
const byText = new Intl.Collator(undefined, { numeric: true }).compare;

for (const section of document.querySelectorAll('section')) {
  const body = section.querySelector('tbody');
  const rows = [...(body?.rows ?? [])];
  const headers = [...section.querySelectorAll('th')];

  headers.forEach((header, column) => header.querySelector('button')?.addEventListener('click', () => {
    const isMeasure = 'measure' in header.dataset;
    const isAscending = header.ariaSort ? header.ariaSort === 'descending' : !isMeasure;
    for (const other of headers) other.ariaSort = null;
    header.ariaSort = isAscending ? 'ascending' : 'descending';
    const sign = isAscending ? 1 : -1;
    const keyed = rows.map((row) => [isMeasure ? row.cells[column].dataset.value : row.cells[column].textContent.trim(), row]);
    keyed.sort(([a], [b]) => !a - !b || sign * (isMeasure ? a - b : byText(a, b)));
    body.replaceChildren();
    for (const [, row] of keyed) body.append(row);
  }));

  section.querySelector('input')?.addEventListener('input', ({ target }) => {
    const words = target.value.toLowerCase().split(/\\s+/);
    for (const row of rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
    section.querySelector('output').value = rows.filter((row) => !row.hidden).length + ' of ' + rows.length;
  });
}
`;
