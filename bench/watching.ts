import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import { BenchChange } from "./change.ts";
import { hooksFrom, type Shell } from "./shell.ts";
import { atMost, median, ms, table, timeCases, times } from "./timing.ts";

const COMMITS = 10_000;
const IDLE_SECONDS = 5;

/** Reads the watcher's CPU time and memory from /proc, so it runs on Linux only. */
export async function benchWatching(shell: Shell, top: string): Promise<void> {
  if (!existsSync("/proc/self/stat")) return;
  const change = new BenchChange(shell, top);
  change.goTo("implementation");
  const [program, ...args] = shell.skill("watch", "--json");
  const watcher = spawn(program, args, {
    cwd: top,
    env: shell.env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const events = createInterface({ input: watcher.stdout });
  await once(events, "line");
  const proc = (name: string) => readFileSync(`/proc/${watcher.pid}/${name}`, "utf8");
  const ticks = () =>
    proc("stat")
      .split(" ")
      .slice(13, 15)
      .reduce((sum, field) => sum + Number(field), 0);
  const megabytes = () => Math.round(Number(/VmRSS:\s*(\d+)/.exec(proc("status"))?.[1]) / 1024);
  const commit = (...flags: string[]) =>
    shell.git(top, ...hooksFrom(), "commit", "-qm", "Work", ...flags);

  const rejection = async (round: number) => {
    await pause(200);
    shell.write(join(top, "outside.js"), `${round}\n`);
    shell.git(top, "add", "outside.js");
    commit();
    const start = performance.now();
    await once(events, "line");
    const latency = performance.now() - start;
    shell.git(top, "reset", "-q", "--hard");
    return latency;
  };
  const latencies: number[] = [];
  for (let round = 0; round < 15; round++) latencies.push(await rejection(round));
  const { node } = timeCases(15, {
    node: { run: () => shell.run(top, [process.execPath, "-e", "0"]) },
  });

  const memory: number[] = [];
  for (let count = 1; count <= COMMITS; count++) {
    shell.write(join(top, "src/edited.js"), `${count}\n`);
    commit("-a");
    if (count % (COMMITS / 4) === 0) memory.push(megabytes());
  }
  await rejection(COMMITS);
  // V8 tidies up for a while after a burst.
  await pause(30_000);
  const before = ticks();
  await pause(IDLE_SECONDS * 1000);
  const idle = ticks() - before;
  watcher.kill();

  const ratio = median(latencies) / node;
  table(
    "The watcher",
    ["Work", "Result"],
    [
      [
        "rejecting a commit",
        `${ms(median(latencies))}, ${times(ratio)} \`node -e 0\` (${atMost(ratio, 4)})`,
      ],
      [`CPU in ${IDLE_SECONDS} idle seconds`, `${idle * 10} ms`],
      ["memory after each quarter of 10,000 commits", `${memory.join(", ")} MB`],
    ],
  );
}
