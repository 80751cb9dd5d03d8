import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Argv, Shell } from "./shell.ts";
import type { Case } from "./timing.ts";

interface Peer {
  /** What it is compared with. */
  against: "commit" | "status";
  install: Argv;
  /** Prepares a small repository, and returns the git hook or the command to time. */
  setUp(shell: Shell, top: string): { hook: string; script: string } | Argv;
}

const npm = (...packages: string[]): Argv => [
  "npm",
  "install",
  "--prefix",
  ".",
  "--no-audit",
  "--ignore-scripts",
  ...packages,
];
const bin = (top: string, name: string) => join(top, "node_modules/.bin", name);

const PEERS: Record<string, Peer> = {
  "pre-commit.com running `true`": {
    against: "commit",
    install: [
      "micromamba",
      "create",
      "-qy",
      "-p",
      "./node_modules",
      "-c",
      "conda-forge",
      "pre-commit",
    ],
    setUp(shell, top) {
      const hooks = [{ id: "true", name: "true", entry: "true", language: "system" }];
      shell.write(join(top, ".pre-commit-config.yaml"), { repos: [{ repo: "local", hooks }] });
      return { hook: "pre-commit", script: `${top}/node_modules/bin/pre-commit run` };
    },
  },
  "lint-staged running `true`": {
    against: "commit",
    install: npm("lint-staged@16.4.0"),
    setUp(shell, top) {
      shell.write(join(top, ".lintstagedrc.json"), { "*": "true" });
      return { hook: "pre-commit", script: bin(top, "lint-staged") };
    },
  },
  commitlint: {
    against: "commit",
    install: npm("@commitlint/cli@20.5.3", "@commitlint/config-conventional@20"),
    setUp(shell, top) {
      shell.write(join(top, ".commitlintrc.json"), {
        extends: ["@commitlint/config-conventional"],
      });
      return { hook: "commit-msg", script: `${bin(top, "commitlint")} --edit "$1"` };
    },
  },
  "Backlog.md `task list`": {
    against: "status",
    install: npm("backlog.md@1"),
    setUp(shell, top) {
      shell.run(top, [
        bin(top, "backlog"),
        "init",
        "bench",
        "--defaults",
        "--integration-mode",
        "none",
        "--check-branches",
        "false",
        "--include-remote",
        "false",
      ]);
      shell.run(top, [bin(top, "backlog"), "task", "create", "Write the exporter"]);
      return [bin(top, "backlog"), "task", "list", "--plain"];
    },
  },
  "OpenSpec `status`": {
    against: "status",
    install: npm("@fission-ai/openspec@1.13"),
    setUp(shell, top) {
      shell.run(top, [bin(top, "openspec"), "init", "--tools", "none"]);
      shell.run(top, [bin(top, "openspec"), "new", "change", "bench"]);
      return [bin(top, "openspec"), "status", "--change", "bench"];
    },
  },
};

/** Installs each peer into a repository of its own. One that cannot be installed is named and left out. */
export function installPeers(
  shell: Shell,
): { name: string; against: Peer["against"]; timed: Case }[] {
  return Object.entries(PEERS).flatMap(([name, { against, install, setUp }]) => {
    const top = join(shell.home, "peers", name.replace(/\W+/g, "-"));
    shell.write(join(top, ".gitignore"), "node_modules\n");
    // Installing needs the user's own registry settings.
    if (!existsSync(join(top, "node_modules")) && !shell.attempt(top, install, process.env)) {
      console.info(`Left out: ${name} could not be installed with ${install[0]}.`);
      return [];
    }
    shell.git(top, "init", "-q");
    const timed = setUp(shell, top);
    shell.git(top, "add", "-A");
    shell.git(top, "commit", "-qnm", "chore: set up", "--allow-empty");
    if (Array.isArray(timed))
      return [{ name, against, timed: { run: () => shell.run(top, timed) } }];

    shell.write(join(top, ".git/hooks", timed.hook), `#!/bin/sh\nexec ${timed.script}\n`);
    const before = (round: number) => {
      shell.write(join(top, "edited.js"), `${Date.now()}-${round}\n`);
      shell.git(top, "add", "edited.js");
    };
    return [
      {
        name,
        against,
        timed: { before, run: () => shell.git(top, "commit", "-qm", "feat: work") },
      },
    ];
  });
}
