import { Failure } from "./failure.js";

/**
 * Runs work with a signal that aborts once it has ended, or has taken too long.
 * @template T
 * @param {number} seconds
 * @param {(signal: AbortSignal) => Promise<T>} work
 * @returns {Promise<T>}
 */
export function within(seconds, work) {
  const scope = new AbortController();
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Failure("timeout")), seconds * 1000);
    scope.signal.onabort = () => clearTimeout(timer);
    work(scope.signal).then(resolve, reject);
  }).finally(() => scope.abort());
}

/** @param {number} milliseconds */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
