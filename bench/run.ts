// npm run bench -- [--seed N] [--small] [--no-peers] [--keep FOLDER] [everyday|verifying|ranges|extremes|watching]...
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { benchEveryday } from "./everyday.ts";
import { benchExtremes } from "./extremes.ts";
import { generate } from "./generate.ts";
import { installPeers } from "./peers.ts";
import { Shell } from "./shell.ts";
import { benchRanges, benchVerifying } from "./verifying.ts";
import { benchWatching } from "./watching.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: "string", default: "1" },
    small: { type: "boolean" },
    "no-peers": { type: "boolean" },
    keep: { type: "string" },
  },
});
if (values.keep) mkdirSync(values.keep, { recursive: true });
const shell = new Shell(realpathSync(values.keep ?? mkdtempSync(join(tmpdir(), "git-skill-bench-"))));
const seed = Number(values.seed);
const small = () => generate(shell, { files: 200, changes: 5 }, seed);
const medium = () => generate(shell, { files: 2000, changes: 1000 }, seed);
const large = async () => (values.small ? undefined : generate(shell, { files: 100_000, changes: 10_000 }, seed));

const parts: Record<string, () => Promise<void>> = {
  everyday: async () =>
    benchEveryday(shell, await small(), await large(), values["no-peers"] ? [] : installPeers(shell)),
  verifying: async () => benchVerifying(shell, await medium(), await large()),
  async ranges() {
    const big = await large();
    benchRanges(shell, { "50 commits": await small(), ...(big && { "100,000 commits": big }) });
  },
  extremes: async () => benchExtremes(shell, await small()),
  watching: async () => benchWatching(shell, await small()),
};

try {
  console.info(
    `Node ${process.version}, ${shell.git(shell.home, "--version")}, ${cpus().length} × ${cpus()[0]?.model}, seed ${seed}`,
  );
  for (const [name, run] of Object.entries(parts))
    if (positionals.length === 0 || positionals.includes(name)) await run();
} finally {
  if (!values.keep) rmSync(shell.home, { recursive: true });
}
