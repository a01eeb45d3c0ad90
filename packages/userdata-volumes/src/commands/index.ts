export { adopt } from './adopt.ts';
export { list } from './list.ts';
export { purge } from './purge.ts';
export { homesToMove, POOL, recordOn, type HomeToMove } from './to-move.ts';
