// Every label, annotation and finalizer that this library reads or stores. Users have them on their objects, so none
// may change its name or meaning.

// On an owner

/** Annotation: what to do when a claim's immutable field should change. */
export const ON_IMMUTABLE_CHANGE = 'stowage.dev/on-immutable-change';
/** Annotation: what to do with a claim that is no longer asked for. */
export const UNWANTED_CLAIMS = 'stowage.dev/unwanted-claims';

/** Annotation: whether `Migrate` may evict a claim's pods. */
export const EVICT_FOR_MOVES = 'stowage.dev/evict-for-moves';

// On an owner's claim

/** Annotation: the fingerprint of the spec that the claim was created from. */
export const MADE_FROM = 'stowage.dev/made-from';
/** Label: no entry of the owner asks for the claim, or the owner is gone. */
export const UNWANTED = 'stowage.dev/unwanted';
/** Annotation: the owner was deleted under the policy `Delete`. */
export const DELETE_WHEN_UNUSED = 'stowage.dev/delete-when-unused';
/** Annotations: the keys that came from the owner, so that they go when the owner drops them. */
export const COPIED = { labels: 'stowage.dev/copied-labels', annotations: 'stowage.dev/copied-annotations' };
/** Finalizer on a new claim whose name has retained volumes, until its own volume is known not to endanger them. */
export const CHECK_VOLUME = 'stowage.dev/check-volume';

// On a claim, a StatefulSet, a namespace or a class

/** Annotation: the size up to which claim-autogrow grows a claim. */
export const GROW_LIMIT = 'stowage.dev/grow-limit';
/** Annotations of topolvm's pvc-autoresizer: the same on a claim, which counts only if its class is enabled. */
export const TOPOLVM_LIMIT = 'resize.topolvm.io/storage_limit';
export const TOPOLVM_ENABLED = 'resize.topolvm.io/enabled';

// On a restored claim

/** Annotation: the `namespace/name` of its volume's former claim, or nothing if it had none. */
export const RESTORED_FROM = 'stowage.dev/restored-from';

// On a volume

/** Label: why its reclaim policy was set to `Retain`. */
export const RETAINED_BY = 'stowage.dev/retained-by';
/** Annotations of userdata-volumes: whose home it is. */
export const HOME_POOL = 'stowage.dev/pool';
export const HOME_USER = 'stowage.dev/user';

// Of a move

/** Annotation on the old volume: the journal, as JSON. */
export const JOURNAL = 'stowage.dev/migration';
/** Label on the old volume while the journal is open: a hash of the claim's name. */
export const MIGRATING = 'stowage.dev/migrating';
/** Label on the old volume afterwards. */
export const MIGRATED_FROM = 'stowage.dev/migrated-from';
/** On the claim it keeps the name, and on the old volume the journal. */
export const MOVE_FINALIZER = 'stowage.dev/migration';
/** Annotation on an owner's claim that is back on its old volume: the fingerprint of the spec that failed, and why. */
export const MIGRATION_FAILED = 'stowage.dev/migration-failed';
/** Annotation on a claim or a StatefulSet that was created again, until it has the old one's field managers. */
export const RESTORE_MANAGERS = 'stowage.dev/restore-managers';
/** Label on all that a move creates: the moved claim's UID. */
export const COPYING = 'stowage.dev/copying';
/** Annotation on the same: the moved claim's `namespace/name`. */
export const FOR_CLAIM = 'stowage.dev/for-claim';
/** Annotation on the Job: the UID of the claim that it fills. Its success says nothing of a namesake. */
export const FILLS = 'stowage.dev/fills';
/** Annotation on the receiver: when the last round was ordered. */
export const LAST_ROUND = 'stowage.dev/last-round';
/** Annotation on the receiver: how often its kubelet has been reminded of that. For a moment, also on a StatefulSet. */
export const REMINDER = 'stowage.dev/reminder';
