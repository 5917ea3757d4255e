// Files to and from the shelf, in parts.

import { fromBase64, sha256Hex, toBase64 } from "../link/bytes.js";

/** @import { Bytes } from "../link/bytes.js" */
/** @import { Host } from "./host.js" */

/** As base64 in its frame, this stays under 16 KiB. */
const PART_BYTES = 12_032;
const PARTS_IN_FLIGHT = 8;

/**
 * @param {Host} host
 * @param {string} fileId
 * @param {(bytes: number) => void} onProgress
 * @param {AbortSignal} cancel
 * @returns {Promise<Blob>} Of a type that no browser opens, whatever the file claims to be.
 */
export async function download(host, fileId, onProgress, cancel) {
  cancel.throwIfAborted();
  /** @type {Bytes[]} */
  const parts = [];
  let received = 0;
  const abort = () => host.tell("shelf_get_abort", { file_id: fileId });
  cancel.addEventListener("abort", abort);
  const fetching = host.ask("shelf_get", { file_id: fileId }, ({ data, last }) => {
    const part = fromBase64(data);
    parts.push(part);
    onProgress((received += part.length));
    return last;
  });
  await fetching.finally(() => cancel.removeEventListener("abort", abort));
  return new Blob(parts, { type: "application/octet-stream" });
}

/**
 * @param {Host} host
 * @param {File} file
 * @param {string | null} sessionId
 * @param {(bytes: number) => void} onProgress
 * @param {AbortSignal} cancel
 */
export async function upload(host, file, sessionId, onProgress, cancel) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const about = { id: sessionId, name: file.name, size: file.size, sha256: await sha256Hex(bytes) };
  const { file_id } = await host.ask("shelf_put_begin", about);
  let [next, taken] = [0, 0];
  const sendParts = async () => {
    while (next * PART_BYTES < bytes.length) {
      cancel.throwIfAborted();
      const part = next++;
      const piece = bytes.subarray(part * PART_BYTES, next * PART_BYTES);
      await host.ask("shelf_put_part", { file_id, part, data: toBase64(piece) });
      onProgress((taken += piece.length));
    }
  };
  try {
    await Promise.all(Array.from({ length: PARTS_IN_FLIGHT }, sendParts));
    await host.ask("shelf_put_end", { file_id });
  } catch (thrown) {
    host.tell("shelf_put_abort", { file_id });
    throw thrown;
  }
}
