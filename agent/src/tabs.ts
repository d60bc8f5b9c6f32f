// A frozen tab keeps its lock, so nobody waits for it for ever.
const LOCK_PATIENCE_MS = 5000;

/** Lets the tabs of one origin take turns, and tell each other the result. */
export class Tabs<News> {
  private channel?: BroadcastChannel;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly hear: (news: News) => void) {
    this.listen();
    // A message to an open channel would evict the page from the back/forward cache.
    addEventListener("pagehide", () => {
      this.channel?.close();
      this.channel = undefined;
    });
    addEventListener("pageshow", () => this.listen());
  }

  tell(news: News): void {
    this.channel?.postMessage(news);
  }

  /**
   * Runs one piece of work at a time, so that an older token never overwrites a newer one in the cookie.
   * `waited` says that another tab had the turn first.
   */
  inTurn<T>(work: (waited: boolean) => Promise<T>): Promise<T> {
    const result = this.queue.then(async () => {
      const free = await acquire({ ifAvailable: true });
      const release = free ?? (await acquire({ signal: impatience() }));
      return work(!free).finally(release);
    });
    this.queue = result.catch(() => undefined);
    return result;
  }

  private listen(): void {
    if (this.channel) return;
    try {
      this.channel = new BroadcastChannel("kenward");
      this.channel.onmessage = (event) => this.hear(event.data);
    } catch {
      // Without a channel each tab renews for itself.
    }
  }
}

function impatience(): AbortSignal {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), LOCK_PATIENCE_MS);
  return controller.signal;
}

/** Gives the function that releases the lock, or nothing if it is taken. Without Web Locks it is free. */
function acquire(options: LockOptions): Promise<(() => void) | undefined> {
  return new Promise((resolve) => {
    const goOn = () => resolve(() => undefined);
    if (!navigator.locks) return goOn();
    navigator.locks
      .request("kenward", options, (lock) => (lock ? new Promise<void>(resolve) : resolve(undefined)))
      .catch(goOn);
  });
}
