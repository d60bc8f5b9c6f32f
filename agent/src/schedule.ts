import { KenwardError } from "./collector";
import type { Session } from "./session";

const VISIBLE_SHARE = 0.7;
// Chromium runs a hidden tab's timers once a minute, which must still fit in a two-minute token.
const HIDDEN_SHARE = 0.4;
const APPROVAL_POLL_MS = 3000;
// Timers stand still while a machine sleeps and no event says that it woke, so the clock is polled.
const TICK_MS = 2000;
const LONGEST_BACKOFF_MS = 30_000;

/** Keeps the token fresh for as long as the session lasts. */
export class Schedule {
  private timer?: number;
  private running = false;
  private failures = 0;
  private retryAt = 0;
  private approvalUntil = 0;

  constructor(private readonly session: Session) {}

  /** Settles, and never rejects, once the first attempt has ended. */
  start(): Promise<void> {
    const tick = () => void this.tick();
    this.session.addEventListener("change", () => {
      this.failures = this.retryAt = 0;
      tick();
    });
    addEventListener("online", () => {
      this.retryAt = 0;
      tick();
    });
    addEventListener("pageshow", tick);
    document.addEventListener("visibilitychange", tick);
    document.addEventListener("resume", tick);
    return this.tick();
  }

  awaitApproval(seconds: number): void {
    this.approvalUntil = Date.now() + seconds * 1000;
  }

  private async tick(): Promise<void> {
    if (this.running) return;
    clearTimeout(this.timer);
    if (this.untilDue() <= 0) {
      this.running = true;
      await this.session.renew({ needed: () => this.untilDue() <= 0 }).catch((error) => this.backOff(error));
      this.running = false;
    }
    if (this.session.over) return;
    this.timer = setTimeout(() => this.tick(), Math.min(Math.max(this.untilDue(), 250), TICK_MS));
  }

  private untilDue(): number {
    const { token, ticket, over } = this.session;
    if (over) return Infinity;
    const now = Date.now();
    const untilRetry = this.retryAt - now;
    // A clock that was set back says nothing about the token's age.
    if (ticket || !token || now < token.at) return untilRetry;
    const { trust, fresh_seconds, token_seconds } = token.reply;
    const seconds = document.hidden ? HIDDEN_SHARE * token_seconds : VISIBLE_SHARE * fresh_seconds;
    if (trust === "trusted") this.approvalUntil = 0;
    const period = Math.min(seconds * 1000, now < this.approvalUntil ? APPROVAL_POLL_MS : Infinity);
    return Math.max(token.at + period - now, untilRetry);
  }

  private backOff(error: unknown): void {
    if (this.session.over) return;
    if (!this.failures) console.warn("Kenward could not renew its token, and will try again:", error);
    const asked = error instanceof KenwardError ? error.retrySeconds * 1000 : 0;
    const backoff = Math.min(1000 * 2 ** this.failures++, LONGEST_BACKOFF_MS);
    // The jitter keeps every browser from coming back in the same second after an outage.
    this.retryAt = Date.now() + Math.max(asked, backoff * (0.5 + Math.random() / 2));
  }
}
