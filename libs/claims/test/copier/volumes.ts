// Two folders that stand for volumes, and a way to compare them that shares no code with the copier.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const STAGING = '.move-1';

/** A system call's number. */
export const onThisMachine = (x64: number, arm64: number) => (process.arch === 'x64' ? x64 : arm64);

const TOOLS = String.raw`
tag() { perl -e 'syscall(${onThisMachine(189, 6)}, @ARGV[0, 1], $v = pack("H*", $ARGV[2]), length $v, 0) == 0 or die $!' -- "$@"; }
attributes() { perl -0ne 'chomp; my $list = "\0" x 65536; my $value = "\0" x 65536;
  my $length = syscall(${onThisMachine(195, 12)}, $_, $list, 65536); $length >= 0 or die $!;
  for my $name (grep { $_ ne "security.selinux" } split /\0/, substr $list, 0, $length) {
    print "$_ $name=", unpack("H*", substr $value, 0, syscall(${onThisMachine(192, 9)}, $_, $name, $value, 65536)), "\0" }'; }
`;

const MANIFEST = String.raw`
all() { find . -name .snapshot -prune -o "$@"; }
all -printf '%p %y %m %U:%G %T@ %l' '(' -type d -o -printf ' %s bytes, %n names, inode %i' ')' -printf '\0'
all -type f -exec sha256sum --zero {} +
all -print0 | attributes`;

export class Volumes {
  readonly folder = mkdtempSync(join(tmpdir(), 'stowage-copier-'));
  readonly old = this.at('old');
  readonly new = this.at('new');

  constructor() {
    mkdirSync(this.old);
    mkdirSync(this.new);
  }

  at(path: string) {
    return join(this.folder, path);
  }

  /** The script may `tag FILE NAME HEX` to set an extended attribute. */
  shell(script: string) {
    return execFileSync('bash', ['-ec', TOOLS + script], { cwd: this.folder, encoding: 'latin1' });
  }

  /** All that must be the same on both sides. Inodes are numbered in the order of their first names. */
  manifest(side: 'old' | 'new') {
    const inodes = new Map<string, number>();
    const renumbered = (inode: string) => {
      if (!inodes.has(inode)) inodes.set(inode, inodes.size);
      return String(inodes.get(inode));
    };
    return this.shell(`cd ${side}; ${MANIFEST}`)
      .split('\0')
      .sort()
      .map((line) => line.replace(/(?<=names, inode )\d+$/, renumbered));
  }

  remove() {
    execFileSync('rm', ['-r', this.folder]);
  }
}

/** A script that puts one of each kind into the old volume. */
export const SAMPLE = String.raw`(cd old; mkdir folder
  echo one >file; echo one >twin; touch empty; ln file folder/hard; ln -s file soft; mkfifo pipe; seq 150000 >large
  echo odd >$'-a "b"\n\\ \xff $(c) *'; chmod 2750 folder; chmod 4755 twin; tag twin user.colour 626c7565; tag . user.root ''
  touch -h -d 2001-02-03 . folder file twin soft)`;
