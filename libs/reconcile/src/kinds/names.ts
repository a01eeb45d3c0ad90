const DNS_LABEL = /^[a-z\d]([a-z\d-]*[a-z\d])?$/;
const LABEL_PART = /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i;

export function isNamespaceName(text: string): boolean {
  return text.length <= 63 && DNS_LABEL.test(text);
}

/** Whether the text is a DNS subdomain, as the name of most kinds of object must be. */
export function isObjectName(text: string): boolean {
  return text.length <= 253 && text.split('.').every((part) => DNS_LABEL.test(part));
}

/** Whether the text can be the key of a label, or the name of a finalizer. */
export function isLabelKey(text: string): boolean {
  const slash = text.indexOf('/');
  return LABEL_PART.test(text.slice(slash + 1)) && (slash < 0 || isObjectName(text.slice(0, slash)));
}

/** Whether the text can be the value of a label. An empty one can. */
export function isLabelValue(text: string): boolean {
  return text === '' || LABEL_PART.test(text);
}
