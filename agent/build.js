// Bundles the agent, with the licence of every package in it.
import { readFileSync, readdirSync } from "node:fs";
import { build } from "esbuild";

const BUNDLED = ["@fingerprintjs/botd", "@fingerprintjs/fingerprintjs", "dpop", "idb-keyval"];

function notice(name) {
  const folder = `node_modules/${name}`;
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  const { version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  return `${name} ${version}\n\n${readFileSync(`${folder}/${licence}`, "utf8").trim()}`;
}

const options = {
  entryPoints: ["src/index.ts"],
  bundle: true,
  minify: true,
  format: "iife",
  target: "es2020",
  logLevel: "warning",
  footer: { js: `/*! Kenward's agent, Apache-2.0. It contains:\n\n${BUNDLED.map(notice).join("\n\n")}\n*/` },
};
// Only a deployment that watches behaviour serves the code for it.
for (const [name, watching] of [["agent", "false"], ["agent-watching", "true"]]) {
  await build({ ...options, outfile: `../services/collector/static/${name}.js`, define: { WATCHING: watching } });
}
