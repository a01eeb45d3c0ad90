const UNITS = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

/** `512`, `1.5Gi` or `20Mi`: at most three digits. */
export function sizeText(bytes: number): string {
  let [amount, unit] = [bytes, 0];
  for (; amount >= 999.5 && unit < UNITS.length - 1; unit++) amount /= 1024;
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))}${UNITS[unit] ?? ''}`;
}
