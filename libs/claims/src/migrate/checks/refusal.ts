/** Why a move does not begin. */
export interface Refusal {
  text: string;
  /** The setting that could get round it. */
  remedy?: 'copyNamespace' | 'attributesClass';
}

export function refusal(text: string | undefined, remedy?: Refusal['remedy']): Refusal | undefined {
  return text ? { text, remedy } : undefined;
}
