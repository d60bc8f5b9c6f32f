import type { Session } from "./session";

const MOST_REPEATS = 4;

/** Like `fetch`, but a RENEW from this origin is answered by renewing and asking again. */
export async function renewingFetch(session: Session, request: Request): Promise<Response> {
  // On another origin the header would cost a preflight.
  if (new URL(request.url).origin === location.origin) request.headers.set("Kenward-Agent", "1");
  for (let repeats = 0; ; repeats++) {
    const sentAt = Date.now();
    const response = await fetch(request.clone());
    const header = (name: string) => response.headers.get(`Kenward-${name}`) ?? undefined;
    const ours = response.type === "basic" && response.status === 401 && header("Effect") === "RENEW";
    if (!ours || repeats === MOST_REPEATS) return response;

    // A post that was carried out, and redirected to a page that was refused, must not be made twice.
    if (response.redirected && request.method !== "GET" && header("Method") !== request.method) {
      if (header("Method") !== "GET") return response;
      const { headers, credentials, signal } = request;
      request = new Request(response.url, { headers, credentials, signal });
    }
    const challenge = header("Challenge");
    // Of tickets that arrive together, one that enrols must not be lost.
    if (header("Redeem") === "enrol" || (header("Redeem") && !session.ticket)) session.ticket = header("Ticket");
    // Requests that were refused together share one renewal.
    const needed = () => Boolean(challenge ?? session.ticket) || !session.token || session.token.at <= sentAt;
    try {
      await session.renew({ challenge, spareTicket: header("Ticket"), needed });
    } catch {
      return response;
    }
  }
}
