// A Session as a requester. One that we serve gets no label or annotation: kvdi would delete its desktop.
import {
  hasFinalizer,
  indexBy,
  keyOf,
  PersistentVolume,
  PersistentVolumeClaim,
  waiting,
  type Outcome,
} from '@stowage/reconcile';
import type { Requester } from '../core/facts.ts';
import { cameWith, homeKeyOf, keyFor, type Owner } from '../core/keys.ts';
import { refsOf, type Reader } from '../core/reader.ts';
import { Session, Sessions } from './api.ts';
import type { Mode } from './cluster.ts';
import { hashedClaimName, kvdiClaimName, sessionKey } from './names.ts';

const KVDI_FINALIZER = 'kvdi.io/userdata-reclaim';

export const sessionsByOwner = indexBy(Sessions, sessionKey);

export async function sessionsOf(owner: Owner, reader: Reader): Promise<Session[]> {
  const key = keyFor(owner);
  const sessions = await reader.all(Sessions, refsOf(reader.cache.find(sessionsByOwner, key)));
  // A Session's user can be edited.
  return sessions.filter((session) => sessionKey(session) === key);
}

/** At the end of a Session with kvdi's finalizer, kvdi deletes the claim and frees the volume, in any mode. */
export function oldSessionAmong(sessions: Session[]): Outcome<never> | undefined {
  const old = sessions.find((session) => hasFinalizer(session, KVDI_FINALIZER));
  if (!old) return undefined;
  const message = `The user's home is kvdi's until Session ${keyOf(old.metadata)}, which has ${KVDI_FINALIZER}, is gone`;
  return waiting('OldSession', message);
}

export async function requesterOf(
  session: Session,
  owner: Owner,
  mode: Mode,
  reader: Reader,
): Promise<Requester> {
  const { namespace } = session.metadata;
  const name = await claimNameIn(namespace, owner, mode, reader);
  return { kind: Session, object: session, claim: { namespace, name }, size: undefined, claimUID: undefined };
}

/** The claim that the user already has here keeps its name, since another would make kvdi delete the desktop. */
async function claimNameIn(
  namespace: string | undefined,
  owner: Owner,
  mode: Mode,
  reader: Reader,
): Promise<string> {
  const key = keyFor(owner);
  const [kvdis, hashed] = [kvdiClaimName(owner), hashedClaimName(owner)];
  if (kvdis === undefined) return hashed;

  const claim = await reader.get(PersistentVolumeClaim, { namespace, name: kvdis });
  if (claim) {
    const volume = await reader.get(PersistentVolume, { name: claim.spec?.volumeName });
    return homeKeyOf(claim) === key || cameWith(key, volume, claim) ? kvdis : hashed;
  }
  if (mode !== 'managed') return hashed;
  return (await reader.get(PersistentVolumeClaim, { namespace, name: hashed })) ? hashed : kvdis;
}
