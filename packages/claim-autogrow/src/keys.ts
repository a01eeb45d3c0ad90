// Every annotation that this controller reads or stores. Users have them on their objects, so none may change.
import { GROW_LIMIT, TOPOLVM_LIMIT } from '@stowage/claims';

/** On a claim, a StatefulSet, a namespace or a class. */
export const GROW = {
  limit: GROW_LIMIT,
  at: 'stowage.dev/grow-at',
  by: 'stowage.dev/grow-by',
  pause: 'stowage.dev/grow-pause',
};

/** On a claim: what this controller last asked for, as JSON. */
export const LAST_GROWTH = 'stowage.dev/last-growth';

/** Those of topolvm's pvc-autoresizer. They are on a claim. */
export const TOPOLVM = {
  limit: TOPOLVM_LIMIT,
  threshold: 'resize.topolvm.io/threshold',
  inodesThreshold: 'resize.topolvm.io/inodes-threshold',
  increase: 'resize.topolvm.io/increase',
  groupBy: 'resize.topolvm.io/initial-resize-group-by',
};
