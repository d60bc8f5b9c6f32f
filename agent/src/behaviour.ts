import { causedBy } from "./collector";
import { cancelHandovers, handOver, takeOver } from "./handover";
import { Recorder } from "./recorder";
import type { Session } from "./session";
import { WINDOW_MS, encodeWindow, type Latest } from "./window";

/** Records and sends for as long as the user allows it and there may be a session. */
export function watchBehaviour(session: Session): void {
  let running: AbortController | undefined;
  const review = () => {
    if (session.consent.behaviour && !session.over) {
      running ??= new Windows(session).running;
    } else {
      running?.abort();
      running = undefined;
      cancelHandovers();
    }
  };
  session.addEventListener("change", review);
  session.consent.addEventListener("change", review);
  addEventListener("storage", review);
  addEventListener("pageshow", review);
  review();
}

/**
 * Sends a window every ten seconds while the tab is visible, with or without input.
 * None is ever sent again, since the detector takes repeated movement for a replay.
 */
class Windows {
  readonly running = new AbortController();
  private readonly recorder = new Recorder(this.running.signal);
  private owner?: string;
  private arrived = false;
  /** Whether the token is known to be the owner's, and of the present login. */
  private confirmed = false;
  private latest: Latest = {};
  private due = 0;
  private timer?: number;

  constructor(private readonly session: Session) {
    const { signal } = this.running;
    session.addEventListener("change", () => this.confirm(), { signal });
    document.addEventListener("visibilitychange", () => this.tick(), { signal });
    addEventListener("pagehide", () => this.leave(), { signal });
    addEventListener("pageshow", (event) => event.persisted && this.comeBack(), { signal });
    this.confirm();
  }

  /** As late as possible, since a page can come back from the cache before the last one has left. */
  private arrive(): void {
    if (this.arrived) return;
    this.arrived = true;
    const handover = takeOver();
    this.owner = handover?.owner;
    this.latest = handover?.latest ?? {};
    this.due = handover?.due ?? Date.now() + WINDOW_MS;
    if (handover) this.recorder.prepend(handover.events);
  }

  private leave(): void {
    this.arrive();
    this.confirmed = false;
    const { owner, due, latest } = this;
    const events = this.recorder.drain();
    if (this.session.consent.behaviour) handOver({ owner, due, latest, events });
  }

  /** A page from the back/forward cache holds the token of whoever was signed in when it left. */
  private comeBack(): void {
    this.arrived = this.confirmed = false;
    this.session.renew().catch(() => undefined);
  }

  private confirm(): void {
    if (!this.session.token) return;
    this.arrive();
    const owner = ownerOf(this.session.token.reply.pass);
    if (owner !== this.owner) {
      this.recorder.drain();
      this.latest = {};
    }
    this.owner = owner;
    this.confirmed = true;
    this.tick();
  }

  private get maySend(): boolean {
    return this.confirmed && !this.running.signal.aborted && this.session.consent.behaviour;
  }

  private tick(): void {
    clearTimeout(this.timer);
    if (document.hidden || !this.maySend) return;
    const now = Date.now();
    if (now >= this.due) void this.send();
    // The next beat of the same cadence, also after a pause or with a clock that was set back.
    this.due += WINDOW_MS * (Math.floor((now - this.due) / WINDOW_MS) + 1);
    this.timer = setTimeout(() => this.tick(), this.due - now);
  }

  private async send(): Promise<void> {
    try {
      await this.session.sendWindow(() => (this.maySend ? encodeWindow(this.recorder.take(), this.latest) : undefined));
    } catch (error) {
      // The operator has turned behaviour off since this script was served.
      if (causedBy(error, "invalid_argument")) this.running.abort();
    }
  }
}

/** A step-up starts afresh too, so that what came before it is not taken for the proven user's. */
function ownerOf(pass: string): string {
  const claims = JSON.parse(atob(pass.split(".")[1]!.replace(/-/g, "+").replace(/_/g, "/")));
  return `${claims.session_id} ${claims.step_up_revision}`;
}
