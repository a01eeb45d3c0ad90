import winston from 'winston';
import type { Log } from '../controller/log.ts';
import { printable } from '../writes/text.ts';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;
export const LOG_FORMATS = ['json', 'text'] as const;

/** Options of {@link createLog}. */
export interface LogOptions {
  /** Default: `info`. */
  level?: (typeof LOG_LEVELS)[number];
  /** Default: `text` on a terminal, else `json`. */
  format?: (typeof LOG_FORMATS)[number];
  /** Default: standard error. */
  stream?: NodeJS.WritableStream & { isTTY?: boolean };
}

/** A winston log with one line per entry, whatever the fields hold. */
export function createLog({ level = 'info', stream = process.stderr, format }: LogOptions = {}): Log {
  const line = (format ?? (stream.isTTY ? 'text' : 'json')) === 'text' ? textLine : jsonLine;
  const logger = winston.createLogger({
    level,
    format: winston.format.printf((info) =>
      printable(line(info.level, String(info.message), info['fields'] as object)),
    ),
    transports: [new winston.transports.Stream({ stream })],
  });

  const logWith = (context: object): Log => {
    const at =
      (entryLevel: (typeof LOG_LEVELS)[number]) =>
      (message: string, fields?: object): void => {
        // winston would format an entry before it looked at its level.
        if (LOG_LEVELS.indexOf(entryLevel) < LOG_LEVELS.indexOf(level)) return;
        logger.log({ level: entryLevel, message, fields: { ...context, ...fields } });
      };
    const more = (fields: object): Log => logWith({ ...context, ...fields });
    return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error'), with: more };
  };
  return logWith({});
}

function jsonLine(level: string, message: string, fields: object): string {
  const fixed = { time: new Date().toISOString(), level, message };
  return JSON.stringify({ ...fixed, ...fields, ...fixed }, plain);
}

function textLine(level: string, message: string, fields: object): string {
  const pairs = Object.entries(fields as Record<string, unknown>)
    .filter(([, value]) => value !== undefined && value !== '')
    .map(
      ([name, value]) =>
        `${name}=${typeof value === 'string' && /^[^\s"=]+$/.test(value) ? value : JSON.stringify(value, plain)}`,
    );
  return [new Date().toTimeString().slice(0, 8), level.toUpperCase().padEnd(5), message, ...pairs].join(' ');
}

function plain(_key: string, value: unknown): unknown {
  return value instanceof Error || typeof value === 'bigint' ? String(value) : value;
}
