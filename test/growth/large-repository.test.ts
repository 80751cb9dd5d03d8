import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { mirrorTree } from "../../lib/git/checkout/mirror.ts";
import { Repository } from "../../lib/git/repository.ts";
import { writeObjects } from "../../lib/git/storing/write-objects.ts";
import { editTree } from "../../lib/git/trees.ts";
import { stagedBeyond, uncommittedAt } from "../../lib/git/work-tree.ts";
import { plainFile } from "../../lib/workflow/manifest.ts";
import { plainRepo, repoAt } from "../support/repo.ts";
import { scratchFolder } from "../support/world.ts";
import { gitCommandsOf, many } from "./support.ts";

async function open({ top }) {
  const repo = await Repository.open(top);
  onTestFinished(() => repo.close());
  return repo;
}

test("before a write, git lists what is staged and not all that lies beside it", async () => {
  const clone = plainRepo();
  clone.commit(many(50, (index) => `kept/${index}`, String));
  clone.write({ "kept/1": "edited", "kept/2": null, "kept/new": "new" });
  clone.git("add", "-A");
  const [repo, head] = [await open(clone), clone.head()];
  const entry = (path) => [path, plainFile(clone.git("rev-parse", `:${path}`))];
  expect([...(await stagedBeyond(repo, head, ["kept"]))]).toEqual(
    ["kept/1", "kept/new"].map(entry),
  );

  const [, theirs] = entry("kept/new");
  const conflict = `0 ${"0".repeat(40)}\\tkept/3\\n${theirs} 3\\tkept/3\\n`;
  clone.human.sh(`printf '${conflict}' | git update-index --index-info`);
  expect((await stagedBeyond(repo, head, ["kept"])).get("kept/3")).toBe(theirs);
});

test("the look for uncommitted work stays within the places that are to be written", async () => {
  const clone = plainRepo();
  clone.git("update-index", "--assume-unchanged", "src/orders.js");
  clone.write({ "src/orders.js": "hidden\n", "src/new/a.js": "1\n", "elsewhere.js": "1\n" });
  const repo = await open(clone);
  const run = vi.spyOn(repo, "run");
  expect((await uncommittedAt(repo, ["src"])).sort()).toEqual(["src/new/a.js", "src/orders.js"]);
  const printed = await Promise.all(
    run.mock.results.map(async ({ value }) => (await value).stdout),
  );
  expect(printed.join()).not.toMatch(/elsewhere|README/);
});

test("the second use of a clean checkout does not list every folder again", async () => {
  const repo = await open(plainRepo());
  const { objects, commonDir: source } = repo;
  const file = (index) => plainFile(objects.add("blob", `${index}\n`));
  const files = many(
    1000,
    (index) => `${index}/file`,
    () => file(0),
  );
  const tree = await editTree(objects, undefined, Object.entries(files));
  const edited = await editTree(objects, tree, [["0/file", file(1)]]);
  await writeObjects(repo);
  const place = scratchFolder();
  const mirror = { folder: join(place, "tree"), control: join(place, "git"), source, objects };
  mkdirSync(mirror.folder);
  await mirrorTree(mirror, tree);

  const reads = vi.spyOn(objects, "tree");
  expect(await mirrorTree(mirror, edited)).toEqual([]);
  // The last few were made within a tick of the listing.
  expect(reads.mock.calls.length).toBeLessThan(1000);
});

test("vouch reads a sound history once, though it drafts before and after the signature", () => {
  const repo = repoAt("complete");
  repo.addOrigin();
  repo.write({ "src/mine.js": "1\n" });
  repo.git("add", "-A");
  const commands = gitCommandsOf(repo.human, (human) => human.run("vouch", "-m", "Mine", "--yes"));
  expect(commands.filter((command) => command === "diff-tree --stdin")).toHaveLength(1);
  repo.agent.must("verify");
});
