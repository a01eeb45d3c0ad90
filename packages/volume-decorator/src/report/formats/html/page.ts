import { sizeText } from '@stowage/kubelet-stats';
import { createHash } from 'node:crypto';
import { SEVERITIES } from '../../../api.ts';
import { minuteOf } from '../../../decisions/text.ts';
import { findingsIn, type ClaimEntry, type Located, type Report } from '../../report.ts';
import { totalsOf, type Grouping, type Total } from '../../totals.ts';
import { claimColumns, freeableColumns, totalColumns, volumeColumns, type Column } from '../columns.ts';
import { freeableIn, freeableText, labelsOf, subjectOf } from '../words.ts';
import { SCRIPT, STYLE } from './assets.ts';
import { html, Markup } from './markup.ts';
import { tableOf, type MarkupColumn } from './table.ts';

const LABELS: Column<ClaimEntry> = {
  title: 'LABELS',
  cell: (entry) => labelsOf(entry).join(' '),
};

const FINDING_COLUMNS: (Column<Located> | MarkupColumn<Located>)[] = [
  {
    title: 'SEVERITY',
    markup: ({ severity }) => html`<b class="${severity}">${severity}</b>`,
    measure: ({ severity }) => SEVERITIES.length - SEVERITIES.indexOf(severity),
  },
  { title: 'OBJECT', cell: subjectOf },
  { title: 'FINDING', cell: ({ reason }) => reason },
  {
    title: 'WHAT TO DO',
    className: 'prose',
    markup: ({ message, command }) => html`${message}${command && html`<code>${command}</code>`}`,
  },
];

/** One file that loads nothing. Its policy would stop any script but ours, should text ever get past escaping. */
export function asHtml(report: Report, by?: Grouping): string {
  const { namespace, time, claims, volumes, notes } = report;
  const title = `Storage of ${namespace ? `namespace ${namespace}` : 'the cluster'}`;
  const policy = `default-src 'none'; script-src ${hashOf(SCRIPT)}; style-src ${hashOf(STYLE)}; base-uri 'none'`;
  const findings = findingsIn(report);
  const counts = SEVERITIES.map(
    (level) => `${findings.filter(({ severity }) => severity === level).length} ${level}`,
  );
  const groupings = new Set<Grouping>([...(by ? [by] : []), 'namespace', 'class']);
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="${policy}" />
        <meta name="viewport" content="width=device-width" />
        <title>${title}</title>
        ${new Markup(`<style>${STYLE}</style>`)}
      </head>
      <body>
        <h1>${title}</h1>
        <p class="lead">
          Findings at ${minuteOf(time)}: ${counts.join(', ')}.
          ${claims.length + volumes.length > 0 && freeableText(report)}
        </p>
        ${notes.map((note) => html`<p class="warning">${note}</p>`)}
        ${[...groupings].map((grouping) => totals(totalsOf(report, grouping), grouping))}
        ${section('findings', 'What is at risk', tableOf(FINDING_COLUMNS, findings))}
        ${section('freeable', 'What can go', tableOf(freeableColumns(report), freeableIn(report)))}
        ${section('claims', 'Claims', tableOf([...claimColumns(report, true), LABELS], claims))}
        ${section('volumes', 'Volumes without a claim', tableOf(volumeColumns(report, true), volumes))}
        ${new Markup(`<script type="module">${SCRIPT}</script>`)}
      </body>
    </html>`.text;
}

function totals(rows: readonly Total[], by: Grouping): Markup | undefined {
  const largest = rows[0]?.requestedBytes || 1;
  const share = (bytes = 0): string => `${((100 * bytes) / largest).toFixed(2)}%`;
  const chart: MarkupColumn<Total> = {
    title: '',
    className: 'chart',
    markup: ({ requestedBytes: requested, usedBytes: used, freeableBytes: freeable = 0 }) =>
      html`<svg role="img" aria-label="${sizeText(requested)} requested">
        <rect class="requested" width="${share(requested)}" height="16" />
        <rect class="used" width="${share(used)}" height="16" />
        <rect
          class="freeable"
          x="${share(Math.max(requested - freeable, 0))}"
          width="${share(freeable)}"
          height="16"
        />
      </svg>`,
  };
  const columns = totalColumns(by);
  const table = tableOf([...columns.slice(0, 1), chart, ...columns.slice(1)], rows, { hasFilter: false });
  const key = html`<p>
    <span class="requested">■</span> requested <span class="used">■</span> used by the measured claims
    <span class="freeable">■</span> freeable
  </p>`;
  return section(`by-${by}`, `By ${by.replace('=', ' ')}`, table && html`${key}${table}`);
}

function section(id: string, title: string, content: Markup | undefined): Markup | undefined {
  return (
    content &&
    html`<section id="${id}">
      <h2>${title}</h2>
      ${content}
    </section>`
  );
}

function hashOf(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}
