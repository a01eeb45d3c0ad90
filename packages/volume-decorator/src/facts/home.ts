import { HOME_POOL, HOME_USER } from '@stowage/claims';
import type { KubeObject } from '@stowage/reconcile';

/** Whose home a claim or a volume is, by the marks of userdata-volumes. */
export interface Home {
  pool: string;
  user: string;
}

export function homeOf({ metadata }: KubeObject): Home | undefined {
  const { [HOME_POOL]: pool, [HOME_USER]: user } = metadata.annotations ?? {};
  return pool === undefined || user === undefined ? undefined : { pool, user };
}
