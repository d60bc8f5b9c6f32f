// FingerprintJS's `load()` can neither measure a few attributes again nor be bundled without its call
// home. `loadSources` can, but is outside its versioning promise, so the version is pinned.
import { getFullscreenElement, loadSources, sources } from "@fingerprintjs/fingerprintjs";
import { hexDigest } from "./digest";

type Name = keyof typeof sources;
type Component = { value: unknown } | { error: string };
type Components = Partial<Record<Name, Component>>;

export interface Capture {
  userAgent: string;
  components: Components;
}

const ALL = Object.keys(sources) as Name[];
/** What can change under an open page, and costs almost nothing to read. */
const VOLATILE: Name[] = [
  "userAgentData",
  "platform",
  "osCpu",
  "vendor",
  "languages",
  "timezone",
  "dateTimeLocale",
  "screenResolution",
  "screenFrame",
  "colorDepth",
  "colorGamut",
  "hdr",
  "monochrome",
  "invertedColors",
  "forcedColors",
  "contrast",
  "reducedMotion",
  "reducedTransparency",
  "touchSupport",
  "hardwareConcurrency",
  "deviceMemory",
];
/** Two thirds of a capture. */
const WEBGL_TABLES = ["parameters", "extensionParameters"];
const AUDIO_TIMED_OUT = -3;

/** Collects everything once, and after that only what is volatile. */
export class Fingerprint {
  private components?: Promise<Components>;

  async measure(): Promise<Capture> {
    this.components = this.components?.then((known) => collect(VOLATILE, known)) ?? collectAll();
    return { userAgent: navigator.userAgent, components: await this.components };
  }
}

async function collectAll(): Promise<Components> {
  const components = await collect(ALL, {});
  // On a busy machine audio misses its deadline, and an unchanged browser would look changed.
  const { audio } = components;
  const late = audio && "value" in audio && audio.value === AUDIO_TIMED_OUT;
  return late ? collect(["audio"], components) : components;
}

async function collect(names: Name[], known: Components): Promise<Components> {
  // FingerprintJS leaves full screen to measure the screen's frame, which would stop a user's video.
  const wanted = getFullscreenElement() ? names.filter((name) => name !== "screenFrame") : names;
  const skipped = ALL.filter((name) => !wanted.includes(name));
  const results = await loadSources(sources, { cache: {}, debug: false }, skipped as never[])();
  const components = { ...known };
  for (const name of wanted) {
    const result = results[name];
    components[name] =
      "value" in result
        ? { value: await shrink(result.value ?? null) }
        : { error: String(result.error).slice(0, 100) };
  }
  return components;
}

/** Replaces what is long, and only ever compared whole, with its digest. */
async function shrink(value: unknown, name = ""): Promise<unknown> {
  if (typeof value === "string" && value.startsWith("data:image/")) return `sha256:${await hexDigest(value)}`;
  if (WEBGL_TABLES.includes(name)) return `sha256:${await hexDigest(JSON.stringify(value))}`;
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  const hashed: Record<string, unknown> = {};
  for (const [key, item] of Object.entries(value)) hashed[key] = await shrink(item, key);
  return hashed;
}
