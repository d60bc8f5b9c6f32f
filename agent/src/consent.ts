type Setting = "always" | "consent" | "never";

/** The collector wraps the bundle in a function that is given these. */
declare const kenwardSettings: { fingerprints: Setting; behaviour: Setting };

const NAME = "kenward.consent";

/**
 * What the user has agreed to. It is kept in localStorage, since a renewal page runs none of the app's script.
 * It sends `change` when this page sets it.
 */
export class Consent extends EventTarget {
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
    this.dispatchEvent(new Event("change"));
  }

  get fingerprints(): boolean {
    return this.allows(kenwardSettings.fingerprints);
  }

  get behaviour(): boolean {
    return this.allows(kenwardSettings.behaviour);
  }

  private allows(setting: Setting): boolean {
    return setting === "always" || (setting === "consent" && this.given);
  }
}
