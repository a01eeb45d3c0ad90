import type { CustomResourceDefinition } from './builtin.ts';
import { asJson } from './json.ts';
import { resourceOf, type Kind } from './kind.ts';
import type { Manifest } from './object.ts';
import { structuralSchema } from './structural.ts';

/** The kind's CustomResourceDefinition. It serves each of the kind's versions, and stores the first. */
export function crdFor(
  kind: Kind,
): Manifest<CustomResourceDefinition> & { apiVersion: string; kind: string } {
  return asJson({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: resourceOf(kind) },
    spec: {
      group: kind.group,
      scope: kind.scope,
      names: {
        kind: kind.kind,
        listKind: `${kind.kind}List`,
        plural: kind.plural,
        singular: kind.kind.toLowerCase(),
        shortNames: kind.shortNames && [...kind.shortNames],
      },
      versions: kind.versions.map((name, i) => ({
        name,
        served: true,
        storage: i === 0,
        subresources: 'status' in kind.schema.properties ? { status: {} } : undefined,
        additionalPrinterColumns: kind.columns && [...kind.columns],
        schema: { openAPIV3Schema: structuralSchema(kind) },
      })),
    },
  });
}
