// Only those of BotD's detectors that name a tool. The others also fire for background tabs, privacy settings and
// desktop apps. Its `load()` calls home.
import { collect, detect, detectors, sources } from "@fingerprintjs/botd";

const { webDriver, distinctiveProps, documentElementKeys, errorTrace } = sources;
const TRAITS = {
  webdriver: detectors.detectWebDriver,
  globals: detectors.detectDistinctiveProperties,
  attributes: detectors.detectDocumentAttributes,
  trace: detectors.detectErrorTrace,
};

/** The names of the traits that this browser has. */
export async function automationTraits(): Promise<string[]> {
  const components = await collect({ webDriver, distinctiveProps, documentElementKeys, errorTrace });
  const [found] = detect(components as never, TRAITS as never);
  return Object.keys(TRAITS).filter((name) => (found as Record<string, { bot: boolean }>)[name]?.bot);
}
