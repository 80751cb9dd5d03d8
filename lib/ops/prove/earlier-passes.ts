// A command that has passed is not run again. But a later one may need what it built, as a test needs a build.
import type { Checkout } from "../../evidence/checkout/checkout.ts";
import type { Result } from "../../evidence/run-check.ts";
import type { CheckDetails } from "../../workflow/artifacts.ts";
import type { Run } from "../../workflow/evidence.ts";
import { checkKey } from "../../workflow/scope.ts";

/** Runners make these again when they are missing. */
const CACHE = /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.coverage|coverage|node_modules)$/;

interface Note {
  /** The tree and its surroundings. */
  on: string;
  /** The commands that passed and left nothing. */
  traceless: string[];
  /** Those that passed, and whose output is all that the checkout holds besides the tree. */
  built: string[];
}

export class EarlierPasses {
  private readonly note: Note;
  /** Whether the checkout's output belongs to these very checks, and so may stay. */
  readonly keepsOutput: boolean;

  constructor(
    private readonly checkout: Checkout,
    on: string,
    private readonly checks: readonly CheckDetails[],
  ) {
    const kept = checkout.role === "agent" && checkout.exists();
    const noted = kept ? checkout.readNote<Note>("passed") : undefined;
    this.note = noted?.on === on ? noted : { on, traceless: [], built: [] };
    const keys = checks.map(checkKey);
    const { built } = this.note;
    this.keepsOutput = built.length > 0 && built.every((key) => keys.includes(key));
  }

  /** The runs that stand: all, unless a later check has yet to run and could miss what one of them built. */
  standing(passedBefore: readonly Run[]): Map<string, Run> {
    const runs = new Map(passedBefore.map((run) => [checkKey(run), run]));
    const keys = this.checks.map(checkKey);
    const accounted = [...this.note.traceless, ...(this.keepsOutput ? this.note.built : [])];
    const lastToRun = keys.findLastIndex((key) => !runs.has(key));
    for (const key of keys.slice(0, lastToRun + 1)) if (!accounted.includes(key)) runs.delete(key);
    return runs;
  }

  /** Before the checkout changes. */
  static forget(checkout: Checkout): void {
    checkout.writeNote("passed", undefined);
  }

  /** `mayGoOn` is false when nothing is left to run on this tree, which saves a look at the checkout. */
  async remember(results: readonly Result[], mayGoOn: boolean): Promise<void> {
    const { on, traceless, built } = this.note;
    const runs = results.map(({ run }) => run).filter(({ reused }) => !reused);
    const passes = runs.filter((run) => run.exit_code === 0).map(checkKey);
    const present = [...(this.keepsOutput ? built : []), ...passes];
    const hasFailed = passes.length < runs.length;
    const isWorthALook = present.length > 0 && (mayGoOn || hasFailed);
    const leftNothing =
      isWorthALook && (await this.checkout.output()).every((path) => CACHE.test(path));
    const note: Note = leftNothing
      ? { on, traceless: [...traceless, ...present], built: [] }
      : // What a failed run wrote must not stay.
        { on, traceless, built: hasFailed ? [] : present };
    this.checkout.writeNote("passed", note);
  }
}
