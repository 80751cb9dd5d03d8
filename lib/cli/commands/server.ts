import { resolve } from "node:path";
import { installServer, uninstallServer } from "../../ops/clone/server.ts";
import { parseRoot } from "../../ops/guard/verify.ts";
import { printable } from "../../report/text/printable.ts";
import { formatNotices, paragraphs } from "../../report/text/screen.ts";
import type { Argument, Command, Invocation, Outcome } from "../command.ts";

const PATH: Argument = { name: "path", optional: true };

export const command: Command = {
  summary: "Make a bare repository refuse unapproved work",
  description:
    "Run it on the server, as the user who owns the repository. It installs a pre-receive hook, beside any that is\n" +
    "there, and pins the root and the target. It also works on a Gitea repository.",
  options: {
    root: {
      value: "DIGEST",
      help: "The root to pin, as a signer told you, instead of the one on the target",
    },
    target: { value: "BRANCH", help: "The branch to guard, when it is not the default branch" },
  },
  examples: [
    "git-skill server install /srv/git/shop.git",
    "git-skill server uninstall /srv/git/shop.git",
  ],
  subcommands: {
    install: { summary: "Check every push", args: [PATH], run: install },
    uninstall: { summary: "Remove the hook", args: [PATH], run: uninstall },
  },
};

async function install({ cwd, args: [folder = "."], value }: Invocation): Promise<Outcome> {
  const root = value("root");
  const data = await installServer(resolve(cwd, folder), {
    root: root === undefined ? root : parseRoot(root),
    target: value("target"),
  });
  const facts = [
    "Every push is now checked.",
    `Hook:   ${data.hook}`,
    `Root:   ${data.root ?? "none yet"}`,
    `Target: ${data.target ?? "none yet"}`,
  ];
  return { data, text: paragraphs(printable(facts.join("\n")), formatNotices(data.notices)) };
}

async function uninstall({ cwd, args: [folder = "."] }: Invocation): Promise<Outcome> {
  const data = await uninstallServer(resolve(cwd, folder));
  const text = data.hook ? "Pushes are no longer checked." : "The hook was not installed.";
  return { data, text };
}
