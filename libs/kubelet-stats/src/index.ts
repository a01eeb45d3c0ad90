export { askNode, SUBRESOURCES, unlessSlow, type Question, type Route } from './ask.ts';
export { pollingFlags, trustFlags, trustOf, type PollingValues, type TrustValues } from './flags.ts';
export { asKubelet, Kubelets } from './kubelet.ts';
export { poller } from './poller.ts';
export { MAX_REPLY_BYTES } from './problems.ts';
export { Readings } from './readings.ts';
export { sizeText } from './size-text.ts';
export { mountKey, readSummary, summaryPathOf } from './summary.ts';
export {
  decisiveSample,
  isOfLargerFileSystem,
  isSample,
  NOT_REPORTED,
  SHARED_FILE_SYSTEM,
  type Sample,
  type Usage,
} from './usage.ts';
