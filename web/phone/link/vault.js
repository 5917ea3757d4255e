// This browser's key and the hosts that it trusts, in IndexedDB, which can hold a key unread.

import { Failure } from "./failure.js";
import { newDeviceKey } from "./proofs.js";

/** @import { DeviceKey } from "./proofs.js" */

/**
 * @typedef {object} KnownHost
 * @property {string} id
 * @property {string} label
 * @property {string} spki The pinned key, or nothing before an invite is redeemed.
 * @property {string | null} guestOf The owner's GitHub uid, if an invite led here.
 * @property {number} usedAt
 */

/**
 * @template T
 * @param {"keys" | "hosts"} store
 * @param {(store: IDBObjectStore) => IDBRequest<T>} act
 * @returns {Promise<T>}
 */
function transact(store, act) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("canopy", 1);
    opening.onerror = () => reject(new Failure("no_storage"));
    opening.onupgradeneeded = () => {
      opening.result.createObjectStore("keys");
      opening.result.createObjectStore("hosts");
    };
    opening.onsuccess = () => {
      const transaction = opening.result.transaction(store, "readwrite");
      const request = act(transaction.objectStore(store));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(new Failure("no_storage"));
      opening.result.close();
    };
  });
}

/** @returns {Promise<DeviceKey>} */
export function deviceKey() {
  // Two tabs must not each make one.
  return navigator.locks.request("device key", async () => {
    const kept = await transact("keys", (keys) => keys.get("device"));
    if (kept) return kept;
    const made = await newDeviceKey();
    await transact("keys", (keys) => keys.add(made, "device"));
    return made;
  });
}

/** @returns {Promise<KnownHost[]>} The last used first. */
export async function knownHosts() {
  const all = await transact("hosts", (hosts) => hosts.getAll());
  return all.sort((one, other) => other.usedAt - one.usedAt);
}

/** @param {KnownHost} host */
export async function remember(host) {
  host.usedAt = Date.now();
  await transact("hosts", (hosts) => hosts.put(host, placeOf(host)));
}

/** @param {KnownHost} host */
export async function forget(host) {
  await transact("hosts", (hosts) => hosts.delete(placeOf(host)));
}

/** @param {KnownHost} host */
export function placeOf({ guestOf, id }) {
  return guestOf ? `${guestOf}/${id}` : id;
}
