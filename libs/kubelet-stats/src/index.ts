export { sizeText } from './size-text.ts';
export { mountKey, readSummary, summaryPathOf } from './summary.ts';
export { isOfLargerFileSystem, SHARED_FILE_SYSTEM, type Usage } from './usage.ts';
