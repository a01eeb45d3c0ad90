/** Structured logs: a fixed message, and fields for whatever varies. */
export interface Log {
  debug(message: string, fields?: object): void;
  info(message: string, fields?: object): void;
  warn(message: string, fields?: object): void;
  error(message: string, fields?: object): void;
  /** A log that adds these fields to every entry. */
  with(fields: object): Log;
}
