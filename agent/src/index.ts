import { Kenward } from "./api";
import { watchBehaviour } from "./behaviour";
import { endChain, renewAndResume } from "./resume";
import { Schedule } from "./schedule";
import { Session } from "./session";

declare const WATCHING: boolean;
declare global {
  interface Window {
    kenward?: Kenward;
  }
}

// Settings come from the script tag alone: a challenge in a URL could be a thief's.
function start(page: DOMStringMap): void {
  const session = new Session(page.ticket);
  if (page.resume) return void renewAndResume(session, page);

  endChain();
  const schedule = new Schedule(session);
  window.kenward = new Kenward(session, schedule, schedule.start());
  // A lost observation needs no retry: the next renewal carries the same fingerprint.
  addEventListener("focus", () => session.observe().catch(() => undefined));
  // Frames would each send windows of their own.
  if (WATCHING && window === top) watchBehaviour(session);
}

// `window.kenward` alone would also find an element with that id.
if (!Object.hasOwn(window, "kenward")) start(document.currentScript?.dataset ?? {});
