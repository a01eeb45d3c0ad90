import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { getSystemErrorName } from 'node:util';
import { EXIT, Failure } from '../contract.ts';

/** The calls that Node.js lacks, with their numbers on x64 and on arm64. */
const NUMBERS = {
  lsetxattr: [189, 6],
  getxattr: [191, 8],
  lgetxattr: [192, 9],
  listxattr: [194, 11],
  llistxattr: [195, 12],
  lremovexattr: [198, 15],
  mknodat: [259, 33],
  utimensat: [280, 88],
};
const ARCHITECTURE = ['x64', 'arm64'].indexOf(process.arch);

// Every Debian image has Perl, which can make any call. Each gets a buffer and its size as two further arguments.
const PERL = String.raw`
$| = 1;
my $buffer = "\0" x 65536;
while (<STDIN>) {
  print join(' ', map {
    my ($number, @arguments) = map { /^x/ ? pack('H*', substr $_, 1) : $_ + 0 } split /,/;
    my $length = syscall($number, @arguments, $buffer, length $buffer);
    $length < 0 ? $! + 0 : 'x' . unpack('H*', substr $buffer, 0, $length);
  } split), "\n";
}`;

export const AT_FDCWD = -100;
export const AT_SYMLINK_NOFOLLOW = 0x100;

export type Call = [name: keyof typeof NUMBERS, ...args: (Buffer | number | bigint)[]];

/** What the call has read, or the name of its error. */
export type Result = Buffer | string;

export class SystemCalls {
  readonly #perl = spawn('perl', ['-e', PERL], { stdio: ['pipe', 'pipe', 'inherit'] });
  readonly #replies = createInterface({ input: this.#perl.stdout })[Symbol.asyncIterator]();

  constructor() {
    if (ARCHITECTURE < 0) throw new Failure(`it does not run on ${process.arch}`, EXIT.unsuitable);
    if (this.#perl.pid === undefined) throw new Failure('its image has no Perl', EXIT.unsuitable);
  }

  /** Many at once, since each exchange costs as much as a hundred calls. */
  async make(calls: readonly Call[]): Promise<Result[]> {
    if (calls.length === 0) return [];
    const words = calls.map(([name, ...args]) => [
      NUMBERS[name][ARCHITECTURE],
      ...args.map((arg) => (Buffer.isBuffer(arg) ? `x${arg.toString('hex')}` : arg)),
    ]);
    this.#perl.stdin.write(`${words.join(' ')}\n`);
    const reply = await this.#replies.next();
    if (reply.done) throw new Failure('Perl has ended');
    return reply.value
      .split(' ')
      .map((word) =>
        word.startsWith('x') ? Buffer.from(word.slice(1), 'hex') : getSystemErrorName(-Number(word)),
      );
  }

  close(): void {
    this.#perl.stdin.end();
  }
}
