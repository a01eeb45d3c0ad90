import { resourceOf, type Kind } from '../kinds/kind.ts';
import type { Ref } from '../kinds/object.ts';
import { Informer, type InformerOptions } from './informer.ts';
import type { Confirmation } from './replica.ts';
import type { View } from './view.ts';

/** The caches of one process, which its controllers share. */
export class Informers {
  readonly #options: InformerOptions;
  readonly #byView = new Map<View, Informer>();

  constructor(options: InformerOptions) {
    this.#options = options;
  }

  get all(): Informer[] {
    return [...this.#byView.values()];
  }

  /** Call before {@link run}. */
  of(view: View): Informer {
    const informer = this.#byView.get(view) ?? new Informer(view, this.#options);
    this.#byView.set(view, informer);
    return informer;
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.all.map((informer) => informer.run(signal)));
  }

  /** Tells every view of the kind about a write. See {@link Informer.beginWrite}. */
  beginWrite(kind: Kind, ref: Ref): (confirmation?: Confirmation) => void {
    const ends = this.all
      .filter((informer) => resourceOf(informer.view.of) === resourceOf(kind))
      .map((informer) => informer.beginWrite(ref));
    return (confirmation) => {
      for (const end of ends) end?.(confirmation);
    };
  }
}
