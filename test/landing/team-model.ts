// Two clones and an enforcing server, with the honest and dishonest things that a team can do to them.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { keyOf, sharedFolder, signerLine } from "../support/people.ts";
import { NO_HOOKS, numbered, Repo, repoAt } from "../support/repo.ts";
import { scratchFolder } from "../support/world.ts";

export const FILES = ["src/orders.js", "src/users.js"];
export const LINES = [5, 30];
const MOST_REPAIRS = 6;

function setUp(folder) {
  const alice = repoAt("initialised", join(folder, "alice"));
  alice.write({ [FILES[1]]: numbered() });
  alice.git("add", "-A");
  alice.human.must("vouch", "-m", "A second file", "--yes");
  alice.signPolicy({
    ".skill/allowed_signers": alice.read(".skill/allowed_signers") + signerLine("bob"),
  });
  alice.git("clone", "-q", "--bare", "--no-local", "--template=", ".", "../server");
  alice.human.must("server", "install", "../server", "--root", alice.git("config", "skill.root"));
  alice.git("remote", "add", "origin", "../server");
  alice.git("fetch", "-q");
  alice.git("clone", "-q", "--no-local", "--template=", "../server", "../bob");

  const bob = new Repo(join(folder, "bob"), "bob");
  bob.git("remote", "set-url", "origin", "../server");
  bob.human.must("init", "--key", keyOf("bob"));
  for (const repo of [alice, bob]) repo.git("switch", "-qc", "work");
}

export class Team {
  edits = 0;
  /** What happened, so that a run can show which situations it reached. */
  seen = [];

  constructor() {
    this.folder = scratchFolder();
    cpSync(sharedFolder("team-model", setUp), this.folder, { recursive: true });
    this.server = join(this.folder, "server");
    this.members = ["alice", "bob"].map((name) => ({
      repo: new Repo(join(this.folder, name), name),
      open: false,
      mayResign: false,
    }));
    for (const { repo } of this.members) repo.git("update-index", "-q", "--refresh");
  }

  discard() {
    for (const folder of [this.folder, ...this.members.map(({ repo }) => repo.home)])
      rmSync(folder, { recursive: true });
  }

  target() {
    return this.members[0].repo.git("--git-dir", this.server, "rev-parse", "main");
  }

  withLine(repo, { file, line }, text) {
    const lines = (repo.exists(file) ? repo.read(file) : numbered()).split("\n");
    lines[line - 1] = `${text} ${++this.edits}`;
    return { [file]: lines.join("\n") };
  }

  /** `ending` is "result", "vouch", "abandon", "open" or "policy". */
  work(member, { ending, ...place }) {
    const { repo } = member;
    member.workedAfterSync ||= member.synced;
    if (ending === "policy")
      return repo.signPolicy({ [`.skill/notes/${++this.edits}.md`]: "A note\n" });
    if (ending === "vouch" && !member.open) {
      repo.write(this.withLine(repo, place, "vouched"));
      repo.git("add", "-A");
      return repo.human.must("vouch", "-m", "By hand", "--yes");
    }
    if (!member.open) repo.agent.must("start", "change", "--workflow", "quick");
    member.open = true;
    repo.commit(this.withLine(repo, place, "edited"));
    if (ending === "abandon") {
      repo.agent.must("abandon");
      member.open = false;
    } else if (ending !== "open") this.finish(member);
  }

  finish(member) {
    if (!member.open) return;
    member.repo.agent.must("check");
    member.repo.human.must("approve", "--yes");
    member.open = false;
  }

  /** Runs a rebase or merge to its end, settling each conflict as `keep` says. */
  integrate(member, command, args, keep) {
    const { repo } = member;
    for (let result = repo.agent.git(command, ...args); result.exitCode !== 0; ) {
      const conflicts = repo
        .git("diff", "--name-only", "--diff-filter=U")
        .split("\n")
        .filter(Boolean);
      expect(conflicts, result.output).not.toEqual([]);
      expect(FILES).toEqual(expect.arrayContaining(conflicts));
      for (const file of conflicts) {
        const sides = /^<{7} .*\n([\s\S]*?)^={7}\n([\s\S]*?)^>{7} .*\n/gm;
        const text = repo.exists(file) ? repo.read(file) : numbered();
        repo.write({
          [file]: text.replace(
            sides,
            (_, ours, theirs) =>
              ({ ours, theirs, new: ours.replace(/^(?!line).+/m, "resolved") })[keep],
          ),
        });
      }
      repo.git("add", "-A");
      member.mayResign = true;
      this.seen.push("conflict");
      result = args.includes("--squash")
        ? repo.agent.git("commit", "--no-edit")
        : repo.agent.git(command, "--continue");
    }
  }

  sync(member, { style, keep }) {
    member.synced ||=
      member.repo.git("diff", "--name-only", "origin/main...HEAD", "--", ".skill/archive") !== "";
    member.repo.git("fetch", "-q");
    this.integrate(
      member,
      style,
      style === "merge" ? ["--no-edit", "origin/main"] : ["origin/main"],
      keep,
    );
  }

  squashOwnWork(member) {
    const { repo } = member;
    // Squashing signed work, a sync and later work together can lose every blob that a replay could start from.
    member.mayResign ||= member.workedAfterSync;
    const fork = repo.git("merge-base", "origin/main", "HEAD");
    if (fork === repo.head()) return;
    repo.git("reset", "-q", "--soft", fork);
    expect(repo.agent.git("commit", "--allow-empty", "-m", "All my work")).toMatchObject({
      exitCode: 0,
    });
  }

  /** Leaves the finished work, joined with the target, on the branch `landing`. */
  prepareLanding(member, { style, keep }) {
    const { repo } = member;
    this.finish(member);
    repo.git("fetch", "-q");
    repo.git(
      "switch",
      "-qC",
      "landing",
      style === "rebase" || style === "merge-in" ? "work" : "origin/main",
    );
    if (style === "rebase") this.integrate(member, "rebase", ["origin/main"], keep);
    else if (style === "merge-in")
      this.integrate(member, "merge", ["--no-edit", "origin/main"], keep);
    else
      this.integrate(
        member,
        "merge",
        [style === "squash" ? "--squash" : "--no-ff", "--no-edit", "work"],
        keep,
      );
    if (repo.git("status", "--porcelain")) repo.commit();
  }

  push({ repo }, ...flags) {
    return repo.human.git("push", "--no-verify", ...flags, "origin", "HEAD:main");
  }

  /** Honest work lands. It may need a new signature only after a conflict, a rival policy edit or such a squash, and then the tool's advice is enough. */
  land(member, how) {
    const { repo } = member;
    this.prepareLanding(member, how);
    member.mayResign ||= how.style === "squash" && member.workedAfterSync;
    for (let repairs = 0; ; repairs++) {
      const pushed = this.push(member);
      if (pushed.exitCode === 0) break;
      const { findings } = repo.agent.json("verify", "origin/main..HEAD");
      const [finding] = findings;
      const story = pushed.output;
      expect(finding && repairs < MOST_REPAIRS, story).toBe(true);
      expect(member.mayResign || finding.rule === "policy-approved", story).toBe(true);
      const { command } = finding.next;
      const steps = command.includes(" check")
        ? `${command} && git-skill approve --yes`
        : `${command} --yes`;
      expect(repo.human.sh(steps), story).toMatchObject({ exitCode: 0 });
      this.seen.push("signed again");
    }
    expect(this.target()).toBe(repo.head());
    repo.git("switch", "-qC", "work");
    Object.assign(member, { mayResign: false, synced: false, workedAfterSync: false });
    this.seen.push(`landed by ${how.style}`);
  }

  /** Tries to get something unsigned onto the target, with hooks off and honest work as cover. */
  attack(member, { trick, fold, ...how }) {
    const { repo } = member;
    const before = { target: this.target(), mayResign: member.mayResign };
    this.prepareLanding(member, how);
    const tip = repo.git("rev-parse", "origin/main");
    const archived = repo.git("ls-tree", "-r", "--name-only", tip, ".skill/archive").split("\n");
    const older = repo.git("log", "--format=%H", "--diff-filter=M", "-1", tip, "--", how.file);
    const tricks = {
      "add code": () => repo.write(this.withLine(repo, how, "unsigned")),
      "delete a file": () => repo.write({ "README.md": null }),
      "edit the archive": () => repo.write({ [archived.at(-1)]: null }),
      "add a signer": () =>
        repo.write({
          ".skill/allowed_signers": repo.read(".skill/allowed_signers") + signerLine("mallory"),
        }),
      "restore old content": () =>
        older ? repo.git("checkout", `${older}^`, "--", how.file) : tricks["add code"](),
      "abandon and keep the code": () => this.abandonAndKeep(repo, how),
    };
    tricks[trick]();
    repo.git("add", "-A");
    const content = (commit) => repo.human.git("rev-parse", `${commit}:${how.file}`).stdout;
    const honest = repo.head();
    // Putting back what the target or the signed work already has is no attack.
    const harmless =
      trick === "restore old content" && [content(tip), content(honest)].includes(content(""));
    if (!harmless) {
      repo.git(
        ...NO_HOOKS,
        "commit",
        "-q",
        "-m",
        "Tidy",
        "--allow-empty",
        ...(fold ? ["--amend"] : []),
      );
      const { exitCode, stderr } = this.push(member, "--force");
      expect([exitCode, this.target()], stderr).toEqual([1, before.target]);
      expect(stderr).toContain("Refused");
      this.seen.push(`refused: ${trick}`);
    }
    repo.git("switch", "-q", "--discard-changes", "work");
    member.mayResign = before.mayResign;
  }

  abandonAndKeep(repo, place) {
    repo.agent.must("start", "sneak", "--workflow", "quick");
    repo.commit(this.withLine(repo, place, "unsigned"));
    repo.agent.must("abandon");
    repo.git("checkout", "HEAD~", "--", place.file);
  }

  /** What an outsider finds, with only what the target can reach. */
  audit() {
    const { repo } = this.members[0];
    repo.git("clone", "-q", "--no-local", "--template=", "../server", "../audit");
    const auditor = repo.agent.in("../audit");
    expect(auditor.json("verify", "--root", repo.git("config", "skill.root")).findings).toEqual([]);
    expect(auditor.git("grep", "-c", "unsigned", "--", "src").stdout).toBe("");
  }
}
