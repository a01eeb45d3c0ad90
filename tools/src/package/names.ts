/** The folders of `libs/`. The package offers each as `stowage/<name>`. */
export const LIBRARIES = ['reconcile', 'claims', 'testing'] as const;
