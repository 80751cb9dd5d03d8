// Shares the seeds of a run among processes, and reports what they found.
import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LEAN_NODE, privateEnv, projectRoot } from "../support/world.ts";

/** One history in so many has the real command and the installed hooks, at several times the cost. */
const REAL_EVERY = 100;
/** Memory, where the system offers it as a folder. */
const SCRATCH = existsSync("/dev/shm") ? "/dev/shm" : tmpdir();

/** `programs` holds the folder of the one under test, and then perhaps that of release 0.1.0. */
export async function runHistories({ programs, seeds, jobs, real, keep, onResult }) {
  const waiting = [...seeds];
  const results = [];
  async function serve() {
    const home = realpathSync(mkdtempSync(join(SCRATCH, "git-skill-model-")));
    let worker;
    for (let seed = waiting.shift(); seed !== undefined; seed = waiting.shift()) {
      if (!worker?.connected) worker = startWorker(programs, home);
      const isReal = programs.length === 1 && (real || seed % REAL_EVERY === 0);
      const result = await ask(worker, { seed, keep, real: isReal });
      results.push(result);
      onResult(result);
    }
    if (worker?.connected) {
      worker.disconnect();
      await once(worker, "exit");
    }
    if (!keep) rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  }
  await Promise.all(Array.from({ length: jobs }, serve));
  return results.sort((a, b) => a.seed - b.seed);
}

function startWorker(programs, folder) {
  const home = mkdtempSync(join(folder, "home-"));
  const env = { ...privateEnv(home), TMPDIR: home, LANG: "C" };
  return fork(join(import.meta.dirname, "worker.ts"), programs, {
    cwd: projectRoot,
    env,
    execArgv: ["--import", "tsx", ...LEAN_NODE],
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
}

async function ask(worker, question) {
  const answered = new AbortController();
  const { signal } = answered;
  const fault = { kind: "the process died", detail: "" };
  worker.send(question);
  const [result] = await Promise.race([
    once(worker, "message", { signal }),
    once(worker, "exit", { signal }).then(() => [{ seed: question.seed, events: [], fault }]),
  ]);
  answered.abort();
  return result;
}

const TOTALS = {
  landings: /^landed/,
  conflicts: /^conflict/,
  "refused attacks": /^refused attack/,
  "repairs followed": /^repair followed/,
  "re-signatures": /^signed again/,
};

export function summarise(results) {
  const events = results.flatMap((result) => result.events);
  const failed = results.filter(({ fault }) => fault);
  const totals = Object.entries(TOTALS).map(
    ([name, pattern]) => `${events.filter((event) => pattern.test(event)).length} ${name}`,
  );
  const row = (count, text) => `${String(count).padStart(7)}  ${text}`;
  const eventRows = [...new Set(events)]
    .sort()
    .map((event) => row(events.filter((other) => other === event).length, event));
  const faultRows = [...new Set(failed.map(({ fault }) => fault.kind))].sort().map((kind) => {
    const seeds = failed.filter(({ fault }) => fault.kind === kind).map(({ seed }) => seed);
    return row(seeds.length, `${kind}: seed ${seeds.slice(0, 10).join(", ")}`);
  });
  return [
    `${results.length} histories: ${totals.join(", ")}`,
    ...eventRows,
    `${failed.length} failed`,
    ...faultRows,
  ].join("\n");
}
