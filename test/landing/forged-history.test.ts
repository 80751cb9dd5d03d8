// Histories that no git porcelain would make.
import { test } from "vitest";
import { cloneOf, NO_HOOKS, repoAt, succeeded } from "../support/repo.ts";
import { exec } from "../support/world.ts";
import { as, expectRefused, POLICY, push, teamWithServer, withServer } from "../teams/support.ts";

const RECORDS = ".skill/archive/policy";

const store = (repo, input, ...flags) =>
  succeeded(
    exec("git", ["hash-object", "-w", "--stdin", ...flags], {
      cwd: repo.top,
      env: repo.human.env,
      input,
    }),
  ).stdout.trim();
const unsigned = (repo, name) => ["100644", name, store(repo, "unsigned\n")];
const commit = (repo, tree, ...parents) =>
  repo.git("commit-tree", tree, ...parents.flatMap((one) => ["-p", one]), "-m", "Work");

function topEntries(repo) {
  const rows = repo.git("ls-tree", "HEAD").split("\n");
  return rows
    .map((row) => row.split(/\s+/))
    .map(([mode, , oid, name]) => [mode.replace(/^0/, ""), name, oid]);
}

function rawTree(repo, entries) {
  const bytes = entries.flatMap(([mode, name, oid]) => [
    Buffer.from(`${mode} ${name}\0`),
    Buffer.from(oid, "hex"),
  ]);
  return store(repo, Buffer.concat(bytes), "-t", "tree", "--literally");
}

/** A merge of HEAD with a parentless commit that has the staged files, less these. */
function mergeWithOrphan(repo, ...leftOut) {
  const tree = repo.git("write-tree");
  repo.git("rm", "-rqf", "--cached", ...leftOut);
  return commit(repo, tree, "HEAD", commit(repo, repo.git("write-tree")));
}

function expectNeverLands(repo, head, text) {
  expectRefused(repo.agent.run("verify", head), text);
  expectRefused(repo.agent.run("verify", `origin/main..${head}`), text);
  expectRefused(push(repo, `${head}:main`), text);
}

test("a tree that is out of order in one middle commit hides no code", () => {
  const { repo } = withServer();
  repo.agent.must("start", "x", "--workflow", "quick");
  const extra = unsigned(repo, "extra.js");
  const sorted = (entries) => rawTree(repo, entries.toSpliced(-1, 0, extra));
  const disordered = commit(repo, rawTree(repo, [...topEntries(repo), extra]), "HEAD");
  const mended = commit(repo, sorted(topEntries(repo)), disordered);
  repo.agent.must("abandon");
  expectNeverLands(
    repo,
    commit(repo, sorted(topEntries(repo)), mended),
    "No approval covers extra.js",
  );
});

test("an entry with a slash in its name cannot stand in for an approved file", () => {
  const { repo } = withServer();
  repo.quickChange("x", { "src/new.js": "approved\n" });
  expectNeverLands(
    repo,
    commit(repo, rawTree(repo, [...topEntries(repo), unsigned(repo, "src/new.js")]), "origin/main"),
    "malformed",
  );
});

test("a file that stops being policy takes no unsigned content with it", () => {
  const repo = repoAt("initialised");
  const plain = repo.read(POLICY);
  repo.signPolicy({ [POLICY]: `${plain}protected: [deploy.sh]\n`, "deploy.sh": "echo good\n" });
  withServer(repo);
  repo.signPolicy({ [POLICY]: plain });
  repo.write({ "deploy.sh": "echo unsigned\n" });
  repo.git("add", "-A");
  expectNeverLands(repo, commit(repo, repo.git("write-tree"), "origin/main"), "deploy.sh");
  succeeded(push(repo, "main"));
});

test("a merge answers for what it takes from a parent without the root", () => {
  const { repo } = withServer();
  repo.write({ ".skill/changes/setup.test.js": "run()\n" });
  repo.git("add", "-A");
  expectNeverLands(repo, mergeWithOrphan(repo, RECORDS), "[file-valid]");
});

test("a removed key cannot take the policy back through a folder that an honest approval names", () => {
  const { repo, server } = teamWithServer();
  const carol = cloneOf(server, "carol");
  repo.human.must("policy", "remove", "carol@example.com", "--yes");
  repo.git("push", "-q");
  // From her old fork point. The last record lacks a signature, so it is never in force.
  const ids = ["# 1\n", "# 2\n", "gates: {policy: {required: 2}}\n", "# 4\n"].map((yaml) => {
    carol.write({ [POLICY]: carol.read(POLICY) + yaml });
    return carol.human.json("policy", "approve", "--yes").id;
  });
  repo.commit({ [`${RECORDS}/${ids[3]}/policy.yaml`]: "# A placeholder\n" });
  repo.setPolicy("rerun: ci\n");
  repo.git("fetch", "-q", carol.top, "main");
  repo.git("checkout", "FETCH_HEAD", "--", ...ids.map((id) => `${RECORDS}/${id}`));
  repo.commit({}, "hooks-off");
  expectNeverLands(repo, "HEAD", "[policy-approved]");
});

test("nor can a stranger's root get in that way", () => {
  const { repo } = withServer();
  const mallory = repo.clone("mallory", { init: false });
  mallory.human.must("init", "--new-root", ...as("mallory"));
  const ours = repo.list(RECORDS);
  const theirs = mallory.list(RECORDS).find((id) => !ours.includes(id));
  repo.commit({ [`${RECORDS}/${theirs}/policy.yaml`]: "# A placeholder\n" });
  repo.setPolicy("rerun: ci\n");
  repo.git("fetch", "-q", mallory.top, "main");
  repo.git("checkout", "FETCH_HEAD", "--", `${RECORDS}/${theirs}`);
  expectNeverLands(repo, mergeWithOrphan(repo, `${RECORDS}/${ours[0]}`), "[root-pinned]");
});

test("a branch whose merge would undo approved work does not verify", () => {
  const repo = repoAt("initialised");
  for (const name of ["a", "b"]) {
    repo.git("switch", "-qc", name, "main");
    repo.quickChange(name, { [`src/${name}.js`]: `${name}\n` });
  }
  repo.git("switch", "-qC", "main", "a");
  repo.git("merge", "-q", "--no-edit", "b");
  for (const dropped of ["src/a.js", "src/b.js"]) {
    repo.git("rm", "-q", dropped);
    const branch = commit(repo, repo.git("write-tree"), "a", "b");
    repo.git(...NO_HOOKS, "reset", "-q", "--hard");
    expectRefused(repo.agent.run("verify", `main..${branch}`), dropped);
  }
});
