import { hasCode, messageOf, quoted } from '@stowage/reconcile';
import { sizeText } from './size-text.ts';

/** Several times the summary of a node with 250 pods. */
export const MAX_REPLY_BYTES = 16 * 2 ** 20;

/** The codes by which Node.js refuses a certificate. */
const UNTRUSTED = /CERT|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$/;

/** Why a node gave no summary. */
export interface Problem {
  reason: 'NodeUnknown' | 'Unreachable' | 'UntrustedCertificate' | 'Forbidden' | 'BadReply';
  message: string;
}

export function unknownNode(node: string, fault = 'does not exist'): Problem {
  return { reason: 'NodeUnknown', message: `Node ${node} ${fault}.` };
}

export function badReply(node: string, fault = 'is no summary'): Problem {
  return { reason: 'BadReply', message: `The reply of the kubelet on ${node} ${fault}.` };
}

/** `resource` is what the request needs `get` on. */
export function problemOf(error: unknown, node: string, resource: string): Problem {
  if (error instanceof SyntaxError) return badReply(node);
  if (error instanceof RangeError)
    return badReply(node, `is past the limit of ${sizeText(MAX_REPLY_BYTES)}B`);
  if (hasCode(error, 404) && error.objectName === node) return unknownNode(node);
  if (hasCode(error, 401) || hasCode(error, 403)) {
    const message =
      `Reading the kubelet on ${node} was refused with ${error.code}. ` +
      `It needs get on ${resource}, and credentials that the kubelet accepts.`;
    return { reason: 'Forbidden', message };
  }
  const { code = '' } = ((error instanceof Error && error.cause) || {}) as { code?: string };
  if (UNTRUSTED.test(code)) {
    const message =
      `The certificate of the kubelet on ${node} cannot be verified (${code}). Set one of the chart's values, or its flag: ` +
      'usage.kubelet.caConfigMap (--kubelet-certificate-authority), ' +
      'usage.kubelet.insecureTls=true (--kubelet-insecure-tls), ' +
      'or usage.source=apiserver (--usage-source).';
    return { reason: 'UntrustedCertificate', message };
  }
  return {
    reason: 'Unreachable',
    message: `Reading the kubelet on ${node} failed with ${quoted(messageOf(error))}.`,
  };
}
