import type { Api } from '@stowage/reconcile';
import type { Progress } from '../../copier/contract.ts';
import type { Journal } from '../journal-schema.ts';
import { refTo } from '../temporary.ts';

const TIMEOUT_MS = 3000;

/** The sender's latest line. No step rests on it, so there is simply none if its log cannot be read. */
export async function progressOfCopy(api: Api, journal: Journal): Promise<Progress | undefined> {
  if (!journal.copier.pods || journal.phase !== 'Copying') return undefined;
  const { namespace, name } = refTo('sender', journal);
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(name)}/log?tailLines=1`;
  const line = await api.read(path, { timeoutMs: TIMEOUT_MS }).catch(() => undefined);
  return typeof line === 'object' && line !== null && 'round' in line ? (line as Progress) : undefined;
}
