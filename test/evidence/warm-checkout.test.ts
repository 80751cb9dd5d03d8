// Whatever was done in a checkout, the next use finds what a new one would hold.
import { execSync } from "node:child_process";
import { expect, test } from "vitest";
import { Checkout } from "../../lib/evidence/checkout/checkout.ts";
import { withReader } from "../../lib/ops/transaction/session.ts";
import { plainRepo } from "../support/repo.ts";
import { scratchFolder } from "../support/world.ts";

const LOOK =
  "find . -path ./.git -prune -o -exec ls -ld {} + | awk '{ print $1, $9 }' | sort; " +
  "find . -path ./.git -prune -o -type f -exec cksum {} + | sort; find . -type f -mtime +9";
const MANY = Object.fromEntries(Array.from({ length: 50 }, (_, at) => [`many/${at}`, `${at}`]));

/** What a check does, the files that this edits, and how the next commit differs. */
const USES = [
  ["chmod 604 README.md; touch -t 200101010000 src/a.js", [], {}],
  ["mkdir -p dist src/deep/er/empty; touch dist/a src/deep/er/conftest.py", [], { "b.js": "" }],
  ["git init -q src; chmod 711 src/deep", [], { "src/a.js": "2\n" }],
  ["echo '*.js eol=crlf' >src/.gitattributes", [], { "src/a.js": "3\n" }],
  ["echo 4 >src/a.js; rm README.md", ["README.md", "src/a.js"], {}],
  ["rm -r src/deep; ln -s .. src/deep", ["src/deep/er/c.js"], {}],
  ["touch src/deep/er/left", [], { "src/deep": null, "b.js": null, "b.js/in": "" }],
  ["chmod 604 src/a.js; touch src/left", [], MANY],
  ["chmod 604 many/7", [], { "b.js": null, "src/new/d.js": "" }],
  [":", [], { ".gitattributes": "*.js eol=crlf\n" }],
  [":", [], { ".gitattributes": null }],
];

test("a warm checkout is like a new one, whether or not its last use came to an end", async () => {
  const repo = plainRepo();
  const commitOf = (files) => {
    repo.write(files);
    repo.human.sh("git add -A; git commit -q --allow-empty -m Work");
    return repo.head();
  };
  await withReader(repo.top, "fresh", async (reader) => {
    const made = () => new Checkout(reader.repo, scratchFolder(), "agent");
    const sh = ({ folder }, script) => execSync(script, { cwd: folder, encoding: "utf8" });
    const [ended, killed] = [made(), made()];
    let commit = commitOf({ "src/a.js": "1\n", "src/deep/er/c.js": "" });
    for (const one of [ended, killed]) await one.reset(commit, commit);

    for (const [script, edited, files] of USES) {
      for (const one of [ended, killed]) sh(one, script);
      expect(await ended.editedFiles(), script).toEqual(edited);
      commit = commitOf(files);
      const fresh = made();
      for (const one of [ended, killed, fresh]) await one.reset(commit, commit);
      expect([sh(ended, LOOK), sh(killed, LOOK)], script).toEqual(Array(2).fill(sh(fresh, LOOK)));
    }

    // As when the system tidies its temporary folder between two uses.
    const whole = sh(ended, `${LOOK}; ls -i many/8`);
    await ended.editedFiles();
    sh(ended, "rm -r many/7 src/new");
    await ended.reset(commit, commit);
    expect(sh(ended, `${LOOK}; ls -i many/8`)).toBe(whole);
  });
});
