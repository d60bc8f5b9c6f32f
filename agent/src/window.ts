// Writes the Window of proto/kenward/v1/behaviour.proto. The numbers here are those of services/common/windows.py.

export const WINDOW_MS = 10_000;
const WINDOW_BYTES = 3600;
const LONGEST_GAP_MS = 2 ** 30;
// In the order in which they are given room.
const FIELDS = { keys: 3, touch: 2, pointer: 1 };
const PADDING_FIELD = 4;
// A tag, and a length that takes two bytes even where one would do.
const HEADER_BYTES = 3;

export const Motion = { move: 0, down: 1, up: 2, scroll: 3 };
export const KeyClass = { letter: 0, space: 1, edit: 2, modifier: 3 };

type List = keyof typeof FIELDS;
export const LISTS = Object.keys(FIELDS) as List[];
/** Whole numbers: the time by the epoch, the motion or class, and the rest. Places are from the viewport's corner. */
export type Row = [time: number, kind: number, ...rest: number[]];
export type Events = Record<List, Row[]>;
/** When each list's latest sent event happened. */
export type Latest = Partial<Record<List, number>>;

export function noEvents(): Events {
  return { pointer: [], touch: [], keys: [] };
}

/** Base64 of one length, whatever the events. Those that do not fit are left out. It moves `latest` on. */
export function encodeWindow(events: Events, latest: Latest): string {
  const bytes = new Uint8Array(WINDOW_BYTES);
  let end = 0;
  const put = (number: number) => {
    let rest = ((number << 1) ^ (number >> 31)) >>> 0;
    for (; rest > 127; rest >>>= 7) bytes[end++] = rest | 128;
    bytes[end++] = rest;
  };
  const head = (at: number, field: number, length: number) =>
    bytes.set([(field << 3) | 2, length | 128, length >> 7], at);

  LISTS.forEach((list, index) => {
    const limit = WINDOW_BYTES - HEADER_BYTES * (LISTS.length - index);
    const start = (end += HEADER_BYTES);
    let before: Row | undefined;
    for (const row of events[list]) {
      const fitted = end;
      // The very first event follows a pause.
      put(Math.min(Math.max(row[0] - (latest[list] ?? row[0] - WINDOW_MS), 0), LONGEST_GAP_MS));
      for (let column = 1; column < row.length; column++) {
        const isPlace = list !== "keys" && (column === 2 || column === 3);
        put(row[column]! - (isPlace && before ? before[column]! : 0));
      }
      if (end > limit) {
        bytes.fill(0, (end = fitted));
        break;
      }
      before = row;
      latest[list] = row[0];
    }
    head(start - HEADER_BYTES, FIELDS[list], end - start);
  });
  head(end, PADDING_FIELD, WINDOW_BYTES - end - HEADER_BYTES);
  return btoa(Reflect.apply(String.fromCharCode, null, bytes));
}
