import { field } from '../kinds/json.ts';

/** The API server refused a request. */
export class ApiError extends Error {
  override readonly name: string = 'ApiError';
  /** The HTTP status code. */
  readonly code: number;
  /** The server's one-word reason, such as `AlreadyExists`, or `''`. */
  readonly reason: string;
  /** The name of the object that the refusal is about, if it is about one. */
  readonly objectName: string | undefined;
  /** The server's finer reasons, such as `NamespaceTerminating`. */
  readonly causes: string[];

  /** @param status The reply's body: a Kubernetes `Status`, or any text. */
  constructor(code: number, status: unknown) {
    const text = typeof status === 'string' ? status.trim().slice(0, 500) : '';
    super(textOf(status, 'message') ?? `The API server answered ${code} ${text}`.trim());
    this.code = code;
    this.reason = textOf(status, 'reason') ?? '';
    this.objectName = textOf(field(status, 'details'), 'name');
    const causes = field(field(status, 'details'), 'causes');
    this.causes = Array.isArray(causes) ? causes.flatMap((cause) => textOf(cause, 'reason') ?? []) : [];
  }
}

/** The cluster does not serve a kind at all. This says nothing about whether one of its objects exists. */
export class NotServedError extends Error {
  override readonly name = 'NotServedError';
}

/** Whether the error is an {@link ApiError} with this HTTP status code. */
export function hasCode(error: unknown, code: number): error is ApiError {
  return error instanceof ApiError && error.code === code;
}

/** The message of anything thrown. */
export function messageOf(error: unknown): string {
  // Node reports a failure on every address of a host with a code and an empty message.
  const message = textOf(error, 'message') ?? textOf(error, 'code') ?? String(error);
  // `fetch` says no more than "fetch failed".
  return error instanceof TypeError && error.cause ? `${message}: ${messageOf(error.cause)}` : message;
}

function textOf(value: unknown, key: string): string | undefined {
  const text = typeof value === 'object' && value !== null ? (Reflect.get(value, key) as unknown) : undefined;
  return typeof text === 'string' && text !== '' ? text : undefined;
}
