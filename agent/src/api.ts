import type { Trust } from "./collector";
import { renewingFetch } from "./fetch";
import type { Schedule } from "./schedule";
import type { Session } from "./session";

/** `window.kenward`. It sends `change` when `trust` changes. docs/agent.md describes it. */
export class Kenward extends EventTarget {
  readonly ready: Promise<Trust | null>;
  /** For display only: the server decides. Null without a session. */
  trust: Trust | null = null;

  readonly renew: () => Promise<Trust | null>;
  readonly consent: (given: boolean) => Promise<Trust | null>;
  readonly enrol: (code: string) => Promise<Trust>;
  readonly requestApproval: () => Promise<{ code: string; seconds: number }>;
  readonly approve: (code: string) => Promise<void>;
  readonly fetch: (input: RequestInfo | URL, init?: RequestInit) => Promise<Response>;

  // The methods are closures, so that `kenward.fetch` can be handed to a library as it is.
  constructor(session: Session, schedule: Schedule, started: Promise<void>) {
    super();
    this.ready = started.then(() => this.trust);
    session.addEventListener("change", () => {
      const trust = session.token?.reply.trust ?? null;
      if (trust === this.trust) return;
      this.trust = trust;
      this.dispatchEvent(new Event("change"));
    });

    this.renew = () => session.renew().then(() => this.trust);
    this.consent = async (given) => {
      const before = session.consent.fingerprints;
      session.consent.given = given === true;
      await started;
      return session.token && session.consent.fingerprints !== before ? this.renew() : this.trust;
    };
    this.enrol = async (code) => (await session.call("enrol", { code: code.trim() })).trust;
    this.approve = async (code) => void (await session.call("approve", { code: code.trim() }));
    this.requestApproval = async () => {
      const { approval_code: code = "", approval_seconds: seconds = 0 } = await session.call("ask");
      schedule.awaitApproval(seconds);
      return { code, seconds };
    };
    this.fetch = async (input, init) => {
      const request = new Request(input, init);
      // Until the ticket is redeemed, the cookie may be the previous user's.
      if (session.ticket) await started;
      return renewingFetch(session, request);
    };
  }
}
