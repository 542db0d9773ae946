// Requests to the server. The token is kept for this tab and origin, and never in a cookie.

/**
 * @typedef {{path: string, message: string}} Violation
 * @typedef {{success?: boolean, message?: string, code?: string, violations?: Violation[], question?: {lines: string[]}, approval?: string, outputs?: any}} Result
 * @typedef {{done: number, total: number | null, message: string | null}} Progress
 */

const KEY = "tool-explorer-token";

export const token = {
  get: () => sessionStorage.getItem(KEY),
  /** @param {string | null} value */
  set: (value) => (value === null ? sessionStorage.removeItem(KEY) : sessionStorage.setItem(KEY, value)),
};

/**
 * @param {string} url
 * @param {RequestInit & {headers?: Record<string, string>}} [options]
 */
export function send(url, options = {}) {
  const held = token.get();
  return fetch(url, { ...options, headers: { ...(held && { Authorization: `Bearer ${held}` }), ...options.headers } });
}

/**
 * @param {string} url
 * @param {string} body
 * @param {Record<string, string>} [headers]
 * @param {AbortSignal} [signal]
 */
export const post = (url, body, headers = {}, signal) =>
  send(url, { method: "POST", body, signal, headers: { "Content-Type": "application/json", ...headers } });

/** The parts of `JSON` that keep a number's digits, in browsers that have them. */
const exact = /** @type {{rawJSON?: (text: string) => object, isRawJSON?: (value: unknown) => boolean}} */ (JSON);

/** @param {unknown} value */
export const isScalar = (value) => typeof value !== "object" || value === null || Boolean(exact.isRawJSON?.(value));

/**
 * Reads JSON without rounding large integers.
 * @param {string} text
 * @returns {any}
 */
export function parse(text) {
  /** @type {(key: string, value: unknown, context?: {source: string}) => unknown} */
  const keep = (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && context ? (exact.rawJSON?.(context.source) ?? value) : value;
  return JSON.parse(text, keep);
}

/**
 * The result in a response, which may come after a stream of progress.
 * @param {Response} response
 * @param {(progress: Progress) => void} onProgress
 * @returns {Promise<Result>}
 */
export async function resultOf(response, onProgress) {
  if (!response.body || !response.headers.get("Content-Type")?.startsWith("text/event-stream")) {
    return parse(await response.text());
  }
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read();
    if (done) throw new Error("the connection closed before the result came");
    const events = (rest + value).split("\n\n");
    rest = events.pop() ?? "";
    for (const event of events) {
      const data = parse(event.slice(event.indexOf("\ndata:") + 6));
      if (event.startsWith("event: result")) return data;
      onProgress(data);
    }
  }
}
