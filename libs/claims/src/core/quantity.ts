const QUANTITY = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const DECIMAL_POWERS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const MAX_LENGTH = 100;
// Kubernetes silently caps or garbles what does not fit 64 bits.
const TOO_LARGE = 2n ** 63n;

/**
 * The exact number of bytes in a Kubernetes quantity, rounded up as Kubernetes does: `1Gi`, `1024Mi` and
 * `1073741824` give the same. `undefined` for anything else, such as `10GB`, and past 100 digits.
 */
export function bytesOf(quantity: string | number | undefined): bigint | undefined {
  const text = String(quantity).trim();
  const match = text.length <= MAX_LENGTH ? QUANTITY.exec(text) : null;
  if (!match) return undefined;
  const [, sign, whole = '', fraction = '', binary, decimal = '', exponent = '0'] = match;
  const power = (DECIMAL_POWERS[decimal] ?? Number(exponent)) - fraction.length;
  if (Math.abs(power) > MAX_LENGTH) return undefined;

  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binary ? 'KMGTPE'.indexOf(binary) + 1 : 0);
  const scale = 10n ** BigInt(Math.abs(power));
  const bytes = power >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return sign === '-' ? -bytes : bytes;
}

/** Why the text cannot be the size of a claim, to follow the field's name; `undefined` if it can. */
export function sizeProblem(size: string | number | undefined): string | undefined {
  if (size === undefined || size === '') return 'is required';
  if (String(size).trim().length > MAX_LENGTH) return `is longer than ${MAX_LENGTH} characters`;
  const bytes = bytesOf(size);
  if (bytes === undefined) return `is ${JSON.stringify(size)}, which is not a quantity such as 10Gi or 500M`;
  if (bytes <= 0n) return `is ${JSON.stringify(size)}, but must be more than zero`;
  if (bytes >= TOO_LARGE) return `is ${JSON.stringify(size)}, but must be less than 8Ei`;
  // Kubernetes accepts `100m`, and reads it as a tenth of a byte.
  if (bytes < 1024n && /[num]$/.test(String(size).trim())) {
    return `is ${JSON.stringify(size)}, where a small letter means a fraction of a byte; write M or Mi for megabytes`;
  }
  return undefined;
}

/** Whether the first size is more than the second. A missing or invalid one counts as zero. */
export function isLarger(size: string | number | undefined, than: string | number | undefined): boolean {
  return (bytesOf(size) ?? 0n) > (bytesOf(than) ?? 0n);
}
