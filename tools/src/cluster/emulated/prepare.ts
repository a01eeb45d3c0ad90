// Fills the cache for the emulated machine, for tests that will then run without a network.
import { exitAfter, say } from '../../process.ts';
import { ensureGuestFiles } from './guest-files.ts';

await exitAfter(async () => {
  say(`The emulated machine boots ${(await ensureGuestFiles()).kernel}`);
  return 0;
});
