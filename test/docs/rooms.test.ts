// The architecture page, held to the folders and to the linter.
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { exec, projectRoot, scratchFolder, writeFile } from "../support/world.ts";

const MOST_FILES = 25;
const lib = join(projectRoot, "lib");
const page = readFileSync(join(projectRoot, "docs/architecture.md"), "utf8");
const folderOfEachFile = readdirSync(lib, { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile() && entry.parentPath !== lib)
  .map(({ parentPath }) => relative(lib, parentPath).replaceAll(sep, "/"));
const folders = [...new Set(folderOfEachFile)];

test("no folder but the commands' is crowded", () => {
  const filesIn = (folder) => folderOfEachFile.filter((one) => one === folder).length;
  expect(folders.filter((folder) => filesIn(folder) > MOST_FILES)).toEqual(["cli/commands"]);
});

test("the page names every folder, and no room that is gone", () => {
  const isNamed = (folder) =>
    [folder, `lib/${folder}`].some((name) => page.includes(`\`${name}\``)) ||
    page
      .split("\n")
      .some(
        (line) =>
          line.startsWith(`| \`${dirname(folder)}`) && line.includes(`\`${basename(folder)}\``),
      );
  expect(folders.filter((folder) => !isNamed(folder))).toEqual([]);

  const rooms = [...page.matchAll(/^\| `([\w/-]+)`/gm)].map(([, room]) => room);
  expect(rooms.length).toBeGreaterThan(40);
  expect(rooms.filter((room) => !folders.includes(room))).toEqual([]);
});

const importing = (module) => `export { one } from "${module}";\n`;

const REFUSED = {
  "judge/upward.ts": importing("../store/read/reader.ts"),
  "judge/disk.ts": importing("node:fs"),
  "judge/bare-name.ts": importing("fs"),
  "judge/clock.ts": "export const now = performance.now();\n",
  "workflow/upward.ts": importing("../judge/commit.ts"),
  "workflow/package.ts": importing("../../lib/package.ts"),
  "drive/decide/disk.ts": importing("node:fs"),
  "report/text/upward.ts": importing("../../cli/main.ts"),
  "agents/upward.ts": importing("../cli/main.ts"),
  "ops/land/upward.ts": importing("../change/check.ts"),
  "ops/remote/upward.ts": importing("../policy/init.ts"),
  "ops/work/prints.ts": 'console.log("Done");\n',
  "git/upward.ts": importing("../ops/work/work.ts"),
  "cli/ternary.ts": "export const sign = (n: number) => (n > 0 ? 1 : n < 0 ? -1 : 0);\n",
  "cli/egg.ts": 'import { hen } from "./hen.ts";\nexport const egg = () => hen;\n',
  "cli/hen.ts": 'import { egg } from "./egg.ts";\nexport const hen = () => egg;\n',
};

test("the linter holds the floors, and refuses nested ternaries and cycles", () => {
  const cwd = scratchFolder();
  for (const name of ["biome.json", ".gitignore"])
    copyFileSync(join(projectRoot, name), join(cwd, name));
  const lawful = { "ops/change/downward.ts": importing("../../judge/commit.ts") };
  for (const [path, code] of Object.entries({ ...REFUSED, ...lawful }))
    writeFile(join(cwd, "lib", path), code);

  const biome = join(projectRoot, "node_modules/@biomejs/biome/bin/biome");
  const flags = ["--reporter=github", "--max-diagnostics=none"];
  const { output } = exec(process.execPath, [biome, "lint", ...flags, "lib"], { cwd });
  const errors = [...output.matchAll(/^::error .*?file=.*?lib[\\/](.+?),/gm)];
  const refused = new Set(errors.map(([, path]) => path.replaceAll(sep, "/")));
  expect([...refused].sort()).toEqual(Object.keys(REFUSED).sort());
});
