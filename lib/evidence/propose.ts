// The setup, checks and tests that a project's own files suggest.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ignoredAmong } from "../git/ignored.ts";
import { DEFAULT_SETTINGS } from "../workflow/policy.ts";
import { readPackage, scriptsOf } from "../workflow/proving/mixed-files.ts";

export interface Proposed {
  setup: string[];
  checks: string[];
  tests: string[];
}

interface Project {
  has(file: string): boolean;
  /** Whether a clean checkout has it too. Many libraries have git ignore their lockfile. */
  shares(file: string): boolean;
  read(file: string): string;
}

/** Its `tests` are only those that the default does not know. */
type Detector = (project: Project) => Partial<Proposed> | undefined;

const PACKAGE_MANAGERS = [
  { name: "pnpm", locks: ["pnpm-lock.yaml"], all: "pnpm -r test" },
  { name: "yarn", locks: ["yarn.lock"], all: "yarn workspaces run test" },
  { name: "bun", locks: ["bun.lock", "bun.lockb"], all: "bun run --filter '*' test" },
];
const NPM = {
  name: "npm",
  locks: ["package-lock.json", "npm-shrinkwrap.json"],
  all: "npm test --workspaces --if-present",
};
const MODERN_YARN = {
  install: "yarn install --immutable",
  all: "yarn workspaces foreach -A run test",
};

/** What these install is found only by a check that they run. Any program finds node_modules. */
const OWN_ENVIRONMENT = /\b(uv|poetry|cargo|go|mvnw?) /;

const javascript: Detector = ({ has, shares, read }) => {
  if (!has("package.json")) return undefined;
  const { packageManager, workspaces } = readPackage(read("package.json"));
  const { name, locks, all } =
    PACKAGE_MANAGERS.find(
      (one) => one.locks.some(has) || String(packageManager).startsWith(`${one.name}@`),
    ) ?? NPM;
  const modern = name === "yarn" && has(".yarnrc.yml") ? MODERN_YARN : undefined;
  const install = name === "npm" ? "npm ci" : `${name} install --frozen-lockfile`;

  const scripts = scriptsOf(read("package.json"));
  const defines = (script: string) =>
    Boolean(scripts[script]) && !String(scripts[script]).includes("no test specified");
  const run = (script: string) => (defines(script) ? [`${name} run ${script}`] : []);
  const isWorkspace = workspaces !== undefined || /^packages:/m.test(read("pnpm-workspace.yaml"));
  // `bun test` is Bun's own runner, not the script.
  const test = name === "bun" ? "bun run test" : `${name} test`;
  const ofMembers = isWorkspace ? [modern?.all ?? all] : [];
  return {
    setup: locks.some(shares) ? [modern?.install ?? install] : [],
    checks: [
      // A workspace's members import each other's build, which a clean checkout lacks.
      ...(isWorkspace && !defines("pretest") ? run("build") : []),
      ...(defines("test") ? [test] : ofMembers),
      ...run("lint"),
      ...run("typecheck"),
    ],
  };
};

const python: Detector = ({ has, shares, read }) => {
  if (!["pyproject.toml", "setup.py", "pytest.ini"].some(has)) return undefined;
  const listed = /^testpaths\s*=\s*\[([^\]]*)\]/m.exec(read("pyproject.toml"))?.[1] ?? "";
  // A listed folder may be the package itself, with its tests inside.
  const folders = (listed.match(/[\w./-]+/g) ?? []).filter((path) => /test|spec/.test(path));
  const tests = folders.filter((path) => !/^tests?\/?$/.test(path));
  const sync = shares("uv.lock") ? "uv sync --locked" : "uv sync";
  if (has("uv.lock")) return { setup: [sync], checks: ["uv run pytest"], tests };
  if (!has("poetry.lock")) return { setup: [], checks: ["python3 -m pytest"], tests };
  const setup = ["POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"];
  return { setup, checks: ["poetry run pytest"], tests };
};

const rust: Detector = ({ has, shares, read }) => {
  if (!has("Cargo.toml")) return undefined;
  // With a package at the top, plain `cargo test` leaves out the other members.
  const isWorkspace = /^\s*\[workspace[\].]/m.test(read("Cargo.toml"));
  return {
    setup: [shares("Cargo.lock") ? "cargo fetch --locked" : "cargo fetch"],
    checks: [isWorkspace ? "cargo test --workspace" : "cargo test"],
  };
};

const go: Detector = ({ has, shares }) => {
  if (!has("go.mod")) return undefined;
  return {
    setup: shares("go.sum") ? ["go mod download"] : [],
    checks: ["go test ./..."],
  };
};

const jvm: Detector = ({ has }) => {
  const tests = ["**/src/{*Test,testFixtures}/**"];
  if (has("pom.xml")) {
    const maven = has("mvnw") ? "./mvnw" : "mvn";
    return { setup: [`${maven} -B dependency:go-offline`], checks: [`${maven} -B test`], tests };
  }
  const scripts = ["build", "settings"].flatMap((name) => [`${name}.gradle`, `${name}.gradle.kts`]);
  if (!scripts.some(has)) return undefined;
  // Gradle fetches as it builds, and a daemon would outlive its check.
  return {
    setup: [],
    checks: [`${has("gradlew") ? "./gradlew" : "gradle"} --no-daemon test`],
    tests,
  };
};

async function readProject(top: string): Promise<Project> {
  const ignored = await ignoredAmong(top, readdirSync(top));
  const has = (file: string) => existsSync(join(top, file));
  return {
    has,
    shares: (file) => has(file) && !ignored.includes(file),
    read: (file) => (has(file) ? readFileSync(join(top, file), "utf8") : ""),
  };
}

/** `chosen` are checks that the person has named already. They stay, and get only a setup that they would use. */
export async function proposeFor(top: string, chosen: readonly string[] = []): Promise<Proposed> {
  const project = await readProject(top);
  const { read } = project;
  const found = [javascript, rust, python, go, jvm].flatMap((detect) => detect(project) ?? []);
  const all = (part: keyof Proposed) => [...new Set(found.flatMap((one) => one[part] ?? []))];
  // A list in the policy replaces the default.
  const tests = found.length > 0 ? [...DEFAULT_SETTINGS.tests, ...all("tests")] : [];
  // A Makefile usually wraps one of those.
  const target = /^(test|check)\s*:(?!=)/m.exec(read("Makefile"))?.[1];
  const checks = all("checks").length === 0 && target ? [`make ${target}`] : all("checks");
  if (chosen.length === 0) return { setup: all("setup"), checks, tests };
  const setup = all("setup").filter((command) => {
    const tool = OWN_ENVIRONMENT.exec(command)?.[0];
    return !tool || chosen.some((check) => check.includes(tool));
  });
  return { setup, checks: [...chosen], tests };
}
