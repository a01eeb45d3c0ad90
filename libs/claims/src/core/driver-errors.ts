/** Whether a sidecar's or a kubelet's message has a code by which a CSI driver says that the request itself must change. */
export function isFinal(message: string | undefined): boolean {
  return /\bcode = (InvalidArgument|OutOfRange)\b/.test(message ?? '');
}
