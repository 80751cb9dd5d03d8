import {
  appendFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { projectRoot } from "../support/world.ts";

export const manifest = JSON.parse(readFileSync(join(projectRoot, "package.json"), "utf8"));

/** Lays the package out in `folder` as npm would, with this project's dependencies. Returns its launcher. */
export function installCopy(folder) {
  for (const name of [...manifest.files, "package.json"].filter((name) =>
    existsSync(join(projectRoot, name)),
  ))
    cpSync(join(projectRoot, name), join(folder, name), { recursive: true });
  symlinkSync(join(projectRoot, "node_modules"), join(folder, "node_modules"));
  return join(folder, manifest.bin["git-skill"]);
}

/** The same for a test that is not about building. In place of a build, the copy takes this checkout's scripts. */
export function installBuiltCopy(folder) {
  const launcher = installCopy(folder);
  const unsealed = (name) =>
    readFileSync(join(projectRoot, "dist", name))
      .subarray(0, -4)
      .toString();
  const { stamp, ...build } = JSON.parse(unsealed("build.json"));
  const files = readdirSync(join(projectRoot, "dist"));
  const names = files.flatMap((file) => new RegExp(`^${stamp}-(.+)\\.js$`).exec(file)?.[1] ?? []);
  const scripts = Object.fromEntries(names.map((name) => [name, unsealed(`${stamp}-${name}.js`)]));
  writeFileSync(join(folder, "bin/built.json"), JSON.stringify({ ...build, scripts }));
  appendFileSync(
    join(folder, "bin/bundle.js"),
    'module.exports.buildAll = () => require("./built.json");\n',
  );
  return launcher;
}
