// What one page leaves for the tab's next. A duplicated tab gets a copy of sessionStorage, and a page from
// Firefox's back/forward cache an old one. So the events count only with a receipt in localStorage, which the
// first page to take them removes.
import { keep, recall } from "./storage";
import { noEvents, type Events, type Latest } from "./window";

const NAME = "behaviour";
const RECEIPT = "kenward.handover";

export interface Handover {
  /** Whose events these are. */
  owner?: string;
  due: number;
  latest: Latest;
  events: Events;
}

export function handOver(handover: Handover): void {
  try {
    const receipt = `${Math.random()}`;
    if (keep(NAME, JSON.stringify({ ...handover, receipt }))) localStorage.setItem(RECEIPT, receipt);
  } catch {
    // Where site data is blocked, each page begins afresh.
  }
}

export function takeOver(): Handover | undefined {
  try {
    const text = recall(NAME);
    if (!text || !keep(NAME, "")) return undefined;
    const { receipt, ...handover } = JSON.parse(text);
    if (localStorage.getItem(RECEIPT) !== receipt) return { ...handover, events: noEvents() };
    localStorage.removeItem(RECEIPT);
    return handover;
  } catch {
    return undefined;
  }
}

/** In every tab, also one whose present page has no agent. */
export function cancelHandovers(): void {
  try {
    if (recall(NAME)) keep(NAME, "");
    localStorage.removeItem(RECEIPT);
  } catch {
    // Then there are none.
  }
}
