import { trustOf } from '@stowage/kubelet-stats';
import {
  defineCommand,
  isNamespaceName,
  keyOf,
  PersistentVolumeClaim,
  UsageError,
  type Connection,
  type Ref,
} from '@stowage/reconcile';
import { worstFirst } from '../findings/finding.ts';
import { flags, type Values } from './flags.ts';
import { asCsv } from './formats/csv.ts';
import { describe } from './formats/describe.ts';
import { asHtml } from './formats/html/page.ts';
import { asJson } from './formats/json.ts';
import { asText, previewAsText, totalsAsText } from './formats/text.ts';
import { gather, type Request } from './gather.ts';
import { Preview } from './preview/preview.ts';
import { readManifests } from './preview/read.ts';
import { startProgress } from './progress.ts';
import { findingsIn, type Report } from './report.ts';
import { select } from './select.ts';
import { survey } from './survey.ts';

/** For a pipe or a file. */
const COLUMNS = 100;

type Arguments = Values & { claim?: string };
type Show = (progress: string) => void;

export const report = defineCommand<Values, never, 'claim'>({
  description: 'print what is at risk, what can go, and who uses each claim; it changes nothing',
  optionalArgs: { claim: 'describe this one in full' },
  completes: { claim: PersistentVolumeClaim },
  examples: {
    'See every claim of the cluster': '-A',
    'See what can go, the largest first': '-A --freeable --sort-by size',
    "Add up each team's storage": '-A --by label=team',
    'Write a page for a team': '-n shop -o html > shop.html',
    'Check manifests before applying them': '-f app.yaml --fail-on warning',
  },
  flags,

  async run(values, { connect, print, say, signal }) {
    const { selector, usageSource, nearlyFullPercent, output, failOn } = values;
    refuseConflicts(values);
    const request = {
      selector,
      usageSource,
      nearlyFullPercent,
      trust: trustOf(values, usageSource),
      isPreview: false,
    };
    const connection = await connect();
    const progress = startProgress(process.stderr);
    const read = values.filename.length > 0 ? preview : values.claim === undefined ? ofMany : ofOne;
    const result = select(
      await read(connection, values, request, progress.show).finally(progress.end),
      values,
    );
    // An interrupted request must not pass for an unreachable node.
    signal.throwIfAborted();

    const failures = failOn
      ? findingsIn(result).filter((finding) => worstFirst(finding, { severity: failOn }) <= 0)
      : [];
    // A reader that leaves early ends the process.
    if (failures.length > 0) process.exitCode = 1;
    print(format(result, values));
    // A table of CSV has no room for them.
    if (output === 'csv') result.notes.forEach(say);
    if (failures.length > 0) say(`Findings of severity ${String(failOn)} or worse: ${failures.length}`);
  },
});

function refuseConflicts({
  claim,
  filename,
  namespace,
  allNamespaces,
  selector,
  by,
  unused,
  freeable,
  nearlyFull,
}: Arguments): void {
  const exclude = (options: Record<string, unknown>): void => {
    const given = Object.keys(options).filter((name) => options[name]);
    if (given.length > 1) throw new UsageError(`${given.join(' and ')} exclude each other`);
  };
  exclude({ '--namespace': namespace, '--all-namespaces': allNamespaces });
  const ofMany = {
    '--all-namespaces': allNamespaces,
    '--selector': selector,
    '--by': by,
    '--unused': unused,
    '--freeable': freeable,
    '--nearly-full': nearlyFull,
  };
  for (const [name, value] of Object.entries(ofMany))
    exclude({ "A claim's name": claim !== undefined, '--filename': filename.length > 0, [name]: value });
}

async function ofMany(
  connection: Connection,
  values: Arguments,
  request: Request,
  show: Show,
): Promise<Report> {
  const namespaces = values.allNamespaces ? [] : [values.namespace ?? connection.namespace];
  return gather(connection, await survey(connection, namespaces, show), request, show);
}

async function ofOne(
  connection: Connection,
  values: Arguments,
  request: Request,
  show: Show,
): Promise<Report> {
  const claim = claimNamed(values.claim ?? '', values.namespace ?? connection.namespace);
  const cluster = await survey(connection, [claim.namespace], show);
  const result = await gather(connection, cluster, { ...request, keys: new Set([keyOf(claim)]) }, show);
  if (result.claims.length + result.otherFindings.length + result.moves.length === 0)
    throw new Error(`There is no claim ${keyOf(claim)}`);
  return result;
}

/** Takes kubectl's spellings, and the report's own `NAMESPACE/NAME`. */
function claimNamed(text: string, usual: string): Required<Ref> {
  const [, namespace = usual, name] =
    /^(?:(?:pvcs?|persistentvolumeclaims?)\/|([^/]+)\/)?([^/]+)$/i.exec(text.trim()) ?? [];
  if (!name || !isNamespaceName(namespace))
    throw new UsageError(`Expected the name of a claim, in place of "${text}"`);
  return { namespace, name };
}

async function preview(
  connection: Connection,
  values: Arguments,
  request: Request,
  show: Show,
): Promise<Report> {
  const usual = values.namespace ?? connection.namespace;
  const manifests = await readManifests(values.filename, usual);
  const named = manifests.flatMap(({ object }) => object.metadata.namespace ?? []);
  const cluster = await survey(connection, named.length > 0 ? [...new Set(named)] : [usual], show);
  const applied = new Preview(cluster, manifests);
  return applied.conclude(
    await gather(connection, cluster, { ...request, keys: applied.keys, isPreview: true }, show),
  );
}

function format(result: Report, { output, by, claim, filename }: Arguments): string {
  if (output === 'json') return asJson(result, by);
  if (output === 'csv') return asCsv(result, by);
  if (output === 'html') return asHtml(result, by);
  const terminal = process.stdout.isTTY ? process.stdout : undefined;
  const page = {
    columns: terminal?.columns || COLUMNS,
    colour: terminal?.hasColors() ?? false,
    wide: output === 'wide',
  };
  if (by) return totalsAsText(result, by, page);
  if (filename.length > 0) return previewAsText(result, page);
  return claim !== undefined && result.moves.length <= result.claims.length
    ? describe(result, page)
    : asText(result, page);
}
