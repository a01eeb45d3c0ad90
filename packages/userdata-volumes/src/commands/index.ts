import { adopt } from './adopt.ts';
import { grow } from './grow.ts';
import { list } from './list.ts';
import { purge } from './purge.ts';
import { release } from './release.ts';
import { rename } from './rename.ts';

export const commands = { list, adopt, release, rename, grow, purge };

export { homesToMove, POOL, recordOn, type HomeToMove } from './to-move.ts';
