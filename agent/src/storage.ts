// sessionStorage throws on access where site data is blocked.

export function recall(name: string): string | undefined {
  try {
    return sessionStorage.getItem(`kenward.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Returns whether it could be kept. */
export function keep(name: string, value: string): boolean {
  try {
    sessionStorage.setItem(`kenward.${name}`, value);
    return true;
  } catch {
    return false;
  }
}
