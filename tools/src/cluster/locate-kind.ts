// Prints the path of kind, after installing it if need be.
import { messageOf } from '@stowage/reconcile';
import { ensurePrograms } from '@stowage/testing';
import { KIND } from '../toolsets.ts';

try {
  process.stdout.write((await ensurePrograms(KIND)).kind);
} catch (error) {
  process.stderr.write(`kind: ${messageOf(error)}\n`);
  process.exitCode = 1;
}
