/** A file that a project publishes, with its checksum. */
export interface Download {
  url: string;
  /** A file that holds its SHA-256: alone, or in lines of a checksum and a name. */
  checksums: string;
  /** The program that it is, or holds. */
  program: string;
  /** If it is a `.tar.gz`, the program's path in it. */
  member?: string;
}

/** Programs that belong together, and where to get pinned builds of them. */
export interface Toolset<Name extends string = string> {
  /** Its folder in the cache, so it should hold the version. */
  name: string;
  programs: readonly Name[];
  /** An environment variable that may name a folder with the programs. */
  variable: string;
  /** Packages of conda-forge. */
  conda: readonly string[];
  /** `os` and `arch` are spelled as Go spells them. Throw where nothing is published. */
  downloads: (platform: { os: string; arch: string; env: NodeJS.ProcessEnv }) => Download[];
}

/** What an installer needs from its caller. */
export interface Installation {
  toolset: Toolset;
  /** A folder that does not exist yet. The programs go in its `bin`. */
  prefix: string;
  env: NodeJS.ProcessEnv;
  progress: (line: string) => void;
}
