import { renameSync } from "node:fs";
import { join } from "node:path";
import { sharedFolder } from "../support/people.ts";
import { cloneOf, Repo, repoAt, succeeded } from "../support/repo.ts";
import { copyFolder, scratchFolder } from "../support/world.ts";
import { push, teamWithServer } from "../teams/support.ts";

/** An agent whose change `csv` has reached a point on the pushed branch csv, a remote, and a person's clone on main. */
export function pushedAt(point) {
  const { cloud, desk, server } = copyOfClones(`pushed-${point}`, () => {
    const cloud = repoAt(point);
    const begun = repoAt("initialised").head();
    cloud.git("switch", "-qc", "csv");
    cloud.git("branch", "-f", "main", begun);
    const server = cloud.addOrigin();
    cloud.git("-C", server, "symbolic-ref", "HEAD", "refs/heads/main");
    return { cloud, desk: cloneOf(server), server };
  });
  const tip = (branch = "csv") => desk.git("-C", server, "rev-parse", branch);
  return { cloud, desk, server, tip };
}

/** A private copy of a remote and its two clones, which `build` makes once for the whole run. */
function copyOfClones(name, build, deskUser = "alice") {
  const template = sharedFolder(name, (draft) => {
    const { cloud, desk, server } = build();
    for (const [part, folder] of Object.entries({ cloud: cloud.top, desk: desk.top, server }))
      renameSync(folder, join(draft, part));
  });
  const folder = scratchFolder();
  copyFolder(template, folder);
  const server = join(folder, "server");
  const [cloud, desk] = [new Repo(join(folder, "cloud")), new Repo(join(folder, "desk"), deskUser)];
  for (const repo of [cloud, desk]) repo.git("remote", "set-url", "origin", server);
  return { cloud, desk, server };
}

/** The private checkout of the first item. A decision made in there is pushed by the next inbox --remote. */
export function opened(desk) {
  const [{ worktree }] = desk.human.json("inbox", "--remote").items;
  return new Repo(worktree);
}

/** All of a person's clone that inbox --remote must leave alone. */
export const ownState = (repo) =>
  repo.human.sh(`git for-each-ref refs/heads refs/tags refs/stash; git worktree list; git ls-files -s
    git status --porcelain -uall; git diff; cat .git/HEAD .git/config`).stdout;

/** A team whose results and vouches need two people, with Alice on the branch topic, and Bob's clone. */
export function twoMustSign() {
  const build = () => {
    const { repo, server } = teamWithServer();
    repo.human.must("policy", "gate", "result", "--required", "2", "--yes");
    succeeded(push(repo, "main"));
    repo.git("switch", "-qc", "topic");
    return { cloud: repo, desk: cloneOf(server, "bob"), server };
  };
  const { cloud, desk } = copyOfClones("two-must-sign", build, "bob");
  return { repo: cloud, desk };
}

/** Alice vouches for these files, and pushes the branch at hand. */
export function vouchFor(repo, files, message) {
  repo.write(files);
  repo.git("add", "-A");
  repo.human.must("vouch", "-m", message, "--yes");
  succeeded(push(repo, "HEAD"));
}
