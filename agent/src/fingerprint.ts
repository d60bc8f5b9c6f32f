// FingerprintJS's `load()` can neither measure a few attributes again nor be bundled without its call
// home. `loadSources` can, but is outside its versioning promise, so the version is pinned.
import { getFullscreenElement, loadSources, sources } from "@fingerprintjs/fingerprintjs";
import { automationTraits } from "./automation";
import { hexDigest } from "./digest";
import { audioIsNoised, canvasIsNoised } from "./noise";

type Name = keyof typeof sources;
type Component = { value: unknown } | { error: string };
type Components = Partial<Record<Name | "automation", Component>>;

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
const UNSTABLE = "unstable";

/** Collects everything once, and after that only what is volatile. */
export class Fingerprint {
  private components?: Promise<Components>;

  async measure(): Promise<Capture> {
    this.components = this.components?.then((known) => collect(VOLATILE, known)) ?? collectAll();
    return { userAgent: navigator.userAgent, components: await this.components };
  }
}

async function collectAll(): Promise<Components> {
  const once = await collect(ALL, {});
  // FingerprintJS itself draws the canvas twice. On a busy machine audio can miss its deadline either time.
  const twice = await collect(["audio"], once);
  const sums = new Set([once, twice].map(({ audio }) => valueOf(audio)));
  sums.delete(AUDIO_TIMED_OUT);
  const components = valueOf(twice.audio) === AUDIO_TIMED_OUT ? once : twice;
  if (sums.size > 1 || holds(audioIsNoised)) components.audio = { value: UNSTABLE };
  if (holds(canvasIsNoised)) components.canvas = { value: { geometry: UNSTABLE, text: UNSTABLE } };
  return { ...components, automation: { value: await automationTraits().catch(() => null) } };
}

function valueOf(component?: Component): unknown {
  return component && "value" in component ? component.value : undefined;
}

/** A blocked API throws, and its component is then missing anyway. */
function holds(test: () => boolean): boolean {
  try {
    return test();
  } catch {
    return false;
  }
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
