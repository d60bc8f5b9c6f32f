/** The collector wraps the bundle in a function that is given these. */
declare const kenwardSettings: { fingerprints: "always" | "consent" | "never" };

const NAME = "kenward.consent";

/** What the user has agreed to. It is kept in localStorage, since a renewal page runs none of the app's script. */
export class Consent {
  private unstored = false;

  get given(): boolean {
    try {
      return localStorage.getItem(NAME) === "yes";
    } catch {
      return this.unstored;
    }
  }

  set given(value: boolean) {
    try {
      if (value) localStorage.setItem(NAME, "yes");
      else localStorage.removeItem(NAME);
    } catch {
      this.unstored = value;
    }
  }

  get fingerprints(): boolean {
    return kenwardSettings.fingerprints === "always" || (kenwardSettings.fingerprints === "consent" && this.given);
  }
}
