// The live inbox starts a result's checks as soon as it is offered, so the answer is there when the person comes.
import { isRefusal } from "../../workflow/finding.ts";
import { openSession, withReader } from "../transaction/session.ts";
import { Work } from "../work/work.ts";
import { type Offered, offeredBy } from "./offered.ts";
import { type Attempt, keyOf, runInSandbox } from "./signer-runs.ts";

export interface WaitingResult {
  worktree: string;
  change: string;
}

interface Started {
  key: string;
  attempt: Promise<Attempt>;
  stop: AbortController;
}

const nameOf = ({ worktree, change }: WaitingResult) => `${worktree}\0${change}`;

export class EarlyChecks {
  private readonly started = new Map<string, Started>();
  private wanted = new Set<string>();

  constructor(private readonly namedKey?: string) {}

  /** Starts what is new or has changed, and ends what no longer waits. */
  follow(results: readonly WaitingResult[]): void {
    this.wanted = new Set(results.map(nameOf));
    for (const name of this.started.keys()) if (!this.wanted.has(name)) this.drop(name);
    // Whatever goes wrong here goes wrong again, in sight, when the item is opened.
    for (const result of results) this.start(result).catch(() => {});
  }

  /** The runs that answer this very offer, finished or not. */
  async find(offered: Offered): Promise<{ attempt: Promise<Attempt> } | undefined> {
    const key = await keyOf(offered);
    return [...this.started.values()].find((one) => one.key === key);
  }

  private drop(name: string): void {
    this.started.get(name)?.stop.abort();
    this.started.delete(name);
  }

  private start(result: WaitingResult): Promise<void> {
    return withReader(result.worktree, "fresh", async (reader) => {
      const session = await openSession(reader);
      if (session.trust.current.settings.rerun === "ci") return;
      const choice = { name: result.change, refused: "cannot check" };
      const work = await Work.choose(session, choice, { committedOnly: true });
      if (isRefusal(work)) return;
      const offered = offeredBy(work);
      const [name, key] = [nameOf(result), await keyOf(offered)];
      if (!this.wanted.has(name) || this.started.get(name)?.key === key) return;

      this.drop(name);
      const stop = new AbortController();
      const attempt = runInSandbox(offered, this.namedKey, { signal: stop.signal });
      this.started.set(name, { key, attempt, stop });
      await attempt.catch(() => this.started.get(name)?.stop === stop && this.drop(name));
    });
  }
}
