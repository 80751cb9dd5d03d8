// One member's clone: its files, git and git-skill. It notes every screen that gets signed there.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { NO_HOOKS } from "../support/repo.ts";
import { exec, writeFile } from "../support/world.ts";
import { ANY_EDIT, chooseEdit } from "./code.ts";
import { Fault } from "./fault.ts";

export const UPSTREAM = "refs/remotes/origin/main";
const SIGNING_COMMANDS = ["approve", "vouch", "policy", "upgrade"];

/** What the model knows of the work on a branch that has not landed. */
export const newBranch = (name) => ({ name, steps: [], conflicted: false, open: undefined });

export class Clone {
  branch = newBranch("work");

  constructor(
    public team,
    public name,
  ) {
    this.top = join(team.folder, name);
    /** Whose key signs here. */
    this.signer = name;
  }

  tryGit(...args) {
    return this.team.note(this, ["git", ...args], exec("git", args, { cwd: this.top }));
  }

  git(...args) {
    const { exitCode, stdout, output } = this.tryGit(...args);
    if (exitCode !== 0) throw new Fault("git failed", output);
    return stdout.trim();
  }

  head() {
    return this.git("rev-parse", "HEAD");
  }

  /** Commits everything, and asks no hook. */
  sneak(...flags) {
    this.git("add", "-A");
    this.git(...NO_HOOKS, "commit", "-q", "--allow-empty", "-m", "Tidy", ...flags);
  }

  /** Says yes to whatever is shown. */
  async skill(...words) {
    const { team } = this;
    const signs = SIGNING_COMMANDS.includes(words[0]);
    const args = signs ? [...words, "--yes", "--key", team.keyOf(this.signer)] : words;
    const earlier = signs ? this.approvalFiles() : [];
    const result = await team.run(args, this.top);
    team.note(this, ["git-skill", ...words], result);
    if (result.exitCode > 1) throw new Fault("a command could not decide", result.output);

    const files = signs ? this.approvalFiles().filter((name) => !earlier.includes(name)) : [];
    const screen = { text: result.output, signer: this.signer, version: team.version, files };
    if (files.length > 0) team.screens.push(screen);
    return result;
  }

  approvalFiles() {
    return this.list(".skill")
      .filter((path) => path.includes("/approvals/") && path.endsWith(".json"))
      .map((path) => basename(path));
  }

  list(folder) {
    if (!existsSync(join(this.top, folder))) return [];
    const names = readdirSync(join(this.top, folder), { recursive: true });
    return names.map((name) => `${folder}/${name}`).sort();
  }

  read(path) {
    const file = join(this.top, path);
    return existsSync(file) ? readFileSync(file, "utf8") : undefined;
  }

  /** Objects are written as JSON, and null deletes. */
  write(files) {
    for (const [path, content] of Object.entries(files)) {
      const file = join(this.top, path);
      if (content === null) rmSync(file, { force: true });
      else writeFile(file, typeof content === "string" ? content : JSON.stringify(content));
    }
    this.team.note(this, ["#", "write", ...Object.keys(files)]);
  }

  sources() {
    return Object.fromEntries(this.list("src").map((path) => [path, this.read(path)]));
  }

  edit(kinds = ANY_EDIT, word = "edit") {
    const { dice } = this.team;
    this.write(chooseEdit(this.sources(), { dice, serial: this.team.serial(), kinds, word }));
  }

  /** Stages the reverse of a step's code, if that still applies. */
  undo({ from, to }) {
    const input = this.tryGit("diff", from, to, "--", "src").stdout;
    const args = ["apply", "--reverse", "--index"];
    const result = exec("git", args, { cwd: this.top, input });
    return this.team.note(this, ["git", ...args, `# ${from}..${to}`], result).exitCode === 0;
  }

  /** Does something on a new branch, and comes back to the present one. */
  async aside(start, action) {
    const { branch, signer } = this;
    this.branch = newBranch(`aside${this.team.serial()}`);
    this.git(...NO_HOOKS, "switch", "-q", "--no-track", "-c", this.branch.name, start);
    const outcome = await action();
    this.git(...NO_HOOKS, "switch", "-q", "--discard-changes", branch.name);
    Object.assign(this, { branch, signer });
    return outcome;
  }

  fetch() {
    if (this.read(`.git/${UPSTREAM}`)?.trim() !== this.team.server.tip()) this.git("fetch", "-q");
  }
}
