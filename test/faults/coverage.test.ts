import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commands } from "../../lib/cli/registry.ts";
import { projectRoot } from "../support/world.ts";
import { SCENES } from "./scenes.ts";

const WITHOUT_SCENE = {
  "only reads": ["status", "next", "verify", "log", "why", "graph", "policy show", "completion"],
  "writes only in a scratch folder": ["demo", "run"],
  "has a sweep of its own, in test/drive-long": ["drive"],
  "writes only the report that it is asked for": ["review", "spec", "history"],
  "writes only by one transaction of refs": ["watch", "doctor"],
  "writes only notes, and finishes what a scene began": ["hook"],
};

test("every command that writes has a scene in the fault sweep", async () => {
  const names = [];
  for (const [name, load] of Object.entries(commands)) {
    const { subcommands } = (await load()).command;
    names.push(...(subcommands ? Object.keys(subcommands).map((one) => `${name} ${one}`) : [name]));
  }
  const played = Object.values(SCENES).map(({ args }) => `${args().join(" ")} `);
  const missing = names.filter((name) => !played.some((line) => line.startsWith(`${name} `)));
  expect(missing.sort()).toEqual(Object.values(WITHOUT_SCENE).flat().sort());
});

/** Anything else goes through one of the first group. Add a module only with the reason why it loses nothing. */
const WRITERS = {
  "saves or refuses first": [
    "agents/write.ts",
    "disk/atomic.ts",
    "disk/saved.ts",
    "git/work-tree.ts",
    "store/clone/publish.ts",
    "store/install/hook-folder.ts",
    "store/install/hooks.ts",
    "store/install/server-hook.ts",
  ],
  "keeps our own notes, locks and caches": [
    "agents/hooks/context.ts",
    "agents/hooks/marker.ts",
    "evidence/logs.ts",
    "ops/guard/commit.ts",
    "ops/prove/signer-runs.ts",
    "store/clone/drive-progress.ts",
    "store/clone/hand-edits.ts",
    "store/clone/lock.ts",
    "store/clone/pushed.ts",
    "store/clone/settled.ts",
    "store/clone/untracked.ts",
    "store/clone/watch-notes.ts",
    "store/memory/shelf.ts",
    "store/read/memo.ts",
    "web/server/notes.ts",
  ],
  "works in a scratch folder": [
    "agents/launch.ts",
    "agents/probing.ts",
    "cli/demo.ts",
    "drive/agent/process.ts",
    "evidence/checkout/borrowed.ts",
    "evidence/checkout/checkout.ts",
    "evidence/checkout/inventory.ts",
    "evidence/checkout/places.ts",
    "git/checkout/control.ts",
    "git/checkout/linked.ts",
    "git/checkout/mirror.ts",
    "git/checkout/strays.ts",
    "git/merging.ts",
    "git/remote/private-checkout.ts",
    "git/scratch.ts",
    "git/snapshots.ts",
    "store/install/pin-verifier.ts",
    "trust/attended.ts",
    "trust/openpgp.ts",
  ],
  "adds objects, each under the id of its content": ["git/storing/loose.ts"],
  "deletes only a key that it has just made": ["trust/signing-key.ts"],
  "writes the file that it is asked for": [
    "cli/help/write-reference.ts",
    "cli/report-output.ts",
    "generate/write-types.ts",
  ],
};

const HARMLESS =
  /^(type \w+|constants|watch|write|(access|close|exists|[fl]?stat|mkdir|read\w*|realpath)(Sync)?|writeSync)$/;

function mayWrite(source) {
  const imports = [...source.matchAll(/import ([^;]+?) from "(?:node:)?fs(?:\/promises)?"/g)];
  const names = imports.flatMap(([, list]) => list.replace(/[{}]/g, "").split(","));
  return (
    names.some((name) => name.trim() && !HARMLESS.test(name.trim())) ||
    /import\("(node:)?fs|\b(writeAtomically|bringIntoLine)\(/.test(source)
  );
}

test("only the named modules write or delete files", () => {
  const lib = join(projectRoot, "lib");
  const allowed = Object.values(WRITERS).flat();
  const others = readdirSync(lib, { recursive: true })
    .filter((file) => file.endsWith(".ts") && !allowed.includes(file))
    .filter((file) => mayWrite(readFileSync(join(lib, file), "utf8")));
  expect(others).toEqual([]);
  expect(mayWrite('import { existsSync,\n rmSync } from "node:fs";')).toBe(true);
});
