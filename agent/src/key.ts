import { generateKeyPair, type KeyPair } from "dpop";
import { createStore, get, update, type UseStore } from "idb-keyval";

// Safari's IndexedDB sometimes never answers.
const PATIENCE_MS = 5000;

/** The browser's key: in IndexedDB where that works, else for this page alone. */
export class Key {
  /** Whether other tabs hold the same key. */
  shared = false;
  private pair?: KeyPair;
  private store?: UseStore = createStore("kenward", "keys");

  /** Read afresh each time, so that a page left open does not keep a key that the user has cleared. */
  async current(): Promise<KeyPair> {
    if (this.store) {
      try {
        const silence = new Promise<never>((_, reject) => setTimeout(reject, PATIENCE_MS));
        this.pair = await Promise.race([loadOrCreate(this.store), silence]);
        this.shared = true;
      } catch {
        this.store = undefined;
      }
    }
    return (this.pair ??= await create());
  }
}

function create(): Promise<KeyPair> {
  return generateKeyPair("ES256", { extractable: false });
}

async function loadOrCreate(store: UseStore): Promise<KeyPair> {
  const stored = await get<KeyPair>("browser", store);
  if (stored?.privateKey) return stored;
  let pair = await create();
  // One transaction reads and writes, so of several new tabs the first wins and the rest take its key.
  await update<KeyPair>("browser", (first) => (pair = first?.privateKey ? first : pair), store);
  return pair;
}
