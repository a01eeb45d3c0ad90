import { UsageError, type Controller } from '@stowage/reconcile';
import { homes } from './core/homes.ts';
import { kvdi } from './kvdi/platform.ts';
import { upkeep } from './kvdi/upkeep.ts';
import { pools, requests } from './requests.ts';

export interface Options {
  kvdi: boolean;
  kvdiManaged: boolean;
}

export function controllers(options: Options): Controller[] {
  const managed = options.kvdiManaged;
  if (options.kvdi) return [homes([requests, kvdi({ managed })]), pools, upkeep({ managed })];
  if (managed) throw new UsageError('--kvdi-managed contradicts --kvdi=false');
  return [homes([requests]), pools];
}
