import { describeTarget, type Connection, type Kind, type Target } from '@stowage/reconcile';

export type Need = Omit<Target, 'namespace'>;

export function needs(kind: Kind, ...verbs: Need['verb'][]): Need[] {
  return verbs.map((verb) => ({ verb, kind }));
}

/** Asks the authorizer each thing once. Whoever may do it everywhere is not asked about each namespace. */
export class Access {
  readonly #allows: Connection['allows'];
  readonly #answers = new Map<string, Promise<boolean>>();

  constructor(allows: Connection['allows']) {
    this.#allows = allows;
  }

  /** What the caller may not do, as a clause. */
  async lacking(wanted: readonly Need[], namespace: string): Promise<string | undefined> {
    const missing = await Promise.all(
      wanted.map(async (need) => {
        if (await this.#ask(need)) return [];
        if (need.kind.scope === 'Cluster') return describeTarget(need);
        return (await this.#ask({ ...need, namespace })) ? [] : describeTarget(need);
      }),
    );
    const names = missing.flat();
    return names.length > 0 ? `you may not ${names.join(', ')} for namespace ${namespace}` : undefined;
  }

  #ask(target: Target): Promise<boolean> {
    const key = `${describeTarget(target)} ${target.namespace ?? ''}`;
    const answer = this.#answers.get(key) ?? this.#allows(target);
    this.#answers.set(key, answer);
    return answer;
  }
}
