// The server's guards and its protocol, with no browser.
import { readdirSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { REVIEW, repoAt } from "../support/repo.ts";
import { projectRoot } from "../support/world.ts";
import { closeAll, eventually, serve } from "./visitor.ts";

afterEach(closeAll);

function ask(url, { body = undefined, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const sent = request(url, options, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      resolve({ status: response.statusCode, headers: response.headers, text });
    });
    sent.on("error", reject).end(typeof body === "object" ? JSON.stringify(body) : body);
  });
}

/** Does what the page does: follows the topics, and posts from the page's origin. */
async function connect(address) {
  const topics = new Map();
  const events = request(`${address}events`, (response) => {
    let rest = "";
    response.setEncoding("utf8").on("error", () => {});
    response.on("data", (chunk) => {
      const messages = (rest + chunk).split("\n\n");
      rest = messages.pop();
      for (const message of messages) topics.set(...JSON.parse(message.slice("data: ".length)));
    });
  });
  events.on("error", () => {}).end();
  const state = () => topics.get(`sitting/${topics.get("start")?.sitting}`);
  await eventually(() => state()?.prompt?.kind).toBe("decide");
  const step = `${address}sittings/${topics.get("start").sitting}/steps/${state().prompt.step}`;
  const post = (body, url = step) =>
    ask(url, { method: "POST", headers: { Origin: new URL(address).origin }, body });
  return { topics, state, step, post };
}

function policyOf({ headers }) {
  const policy = headers["content-security-policy"].replace(/'sha256-[\w+/=]+'/g, "HASH");
  const directives = policy.split("; ").map((directive) => directive.split(" "));
  return Object.fromEntries(directives.map(([name, ...values]) => [name, values.join(" ")]));
}

const ALL = ["goal", "behaviour", "boundaries"].map((gate) => ({ gate }));

test("it answers only on loopback, to its own name, secret and origin", async () => {
  const repo = repoAt("requirements_waiting_confirmation");
  const { address, child } = await serve(repo.human, "approve", "--web");
  const { origin, port } = new URL(address);
  const { step } = await connect(address);

  const sockets = repo.human.sh(`ss -Hltnp "sport = :${port}"`).stdout.trim().split("\n");
  for (const socket of sockets)
    expect(socket).toMatch(
      new RegExp(`\\s(127\\.0\\.0\\.1|\\[::1\\]):${port}\\s.*pid=${child.pid},`),
    );

  const page = await ask(address);
  expect(page.status).toBe(200);
  expect(policyOf(page)).toEqual({
    "default-src": "'none'",
    "base-uri": "'none'",
    "form-action": "'none'",
    "frame-ancestors": "'none'",
    "script-src": `HASH ${address}painters.js`,
    "style-src": "HASH",
    "img-src": "'self'",
    "connect-src": "'self'",
    "frame-src": "'self'",
    "require-trusted-types-for": "'script'",
  });
  expect(page.headers["referrer-policy"]).toBe("no-referrer");

  const accept = { method: "POST", body: { accepted: ALL } };
  const refused = await Promise.all([
    ask(`${origin}/`),
    ask(`${origin}/${"a".repeat(32)}/`),
    ask(`${origin}/${"a".repeat(32)}/events`),
    ask(`${origin}/enter/${"a".repeat(32)}`),
    ask(`${origin}/previews/${"a".repeat(32)}/previews/a.html`),
    ask(address, { headers: { Host: `example.test:${port}` } }),
    ask(address, { headers: { Origin: "http://localhost:1" } }),
    ask(step, accept),
    ask(step, { ...accept, headers: { Origin: "null" } }),
    ask(step, { ...accept, headers: { Origin: "http://localhost:1" } }),
    ask(`${address}sittings/%zz/code/1`),
    // Only what the screen names is served.
    ask(step.replace(/steps.*/, `texts/${repo.git("rev-parse", "HEAD:README.md")}`)),
  ]);
  expect(refused.map(({ status }) => status)).toEqual([
    404, 403, 403, 404, 404, 403, 403, 403, 403, 403, 400, 404,
  ]);
  expect(JSON.stringify(refused)).not.toContain(new URL(address).pathname);
  const unparsable = await ask(origin, { path: "http://[/", headers: { Host: "example.test" } });
  expect(unparsable.status).toBe(403);
  expect(repo.unlocks()).toBe(0);
});

test("a preview may load only the files beside it, and an image in a diff runs nothing", async () => {
  const repo = repoAt("implementation");
  repo.commit({ "src/export.js": "module.exports = 1;\n", "src/logo.svg": "<svg/>" });
  repo.agent.must("check");
  repo.artifact("review.json", REVIEW);
  repo.agent.must("advance");
  const { step } = await connect((await serve(repo.human, "approve", "--web")).address);
  const blob = repo.git("rev-parse", "HEAD:src/logo.svg");
  expect(policyOf(await ask(step.replace(/steps.*/, `images/${blob}/logo.svg`)))).toEqual({
    sandbox: "",
    "default-src": "'none'",
    "style-src": "'unsafe-inline'",
  });

  const other = repoAt("requirements_waiting_confirmation");
  other.artifact("previews/goal.html", "<h1>Export</h1>");
  const UNDRAWN = ["goal.css", "goal.xhtml", "goal.ts", "goal.constructor"];
  for (const name of UNDRAWN) other.artifact(`previews/${name}`, "a\u202eb");
  for (const name of ["goal\u200b 100%.html", "goal.ico", "goal.svg", "goal.cjs"])
    other.artifact(`previews/${name}`, "x");
  const { address } = await serve(other.human, "approve", "--web");
  const { topics, state } = await connect(address);
  const folder = new URL(topics.get(`screen/${state().screen}`).previews, address).href;
  expect(policyOf(await ask(`${folder}previews/goal.html`))).toMatchObject({
    sandbox: "allow-scripts",
    "default-src": `${folder} data: blob: 'unsafe-inline'`,
    "connect-src": "'none'",
    "form-action": "'none'",
  });

  const asked = (name, destination) =>
    ask(`${folder}previews/${name}`, { headers: { "Sec-Fetch-Dest": destination } });
  for (const name of UNDRAWN) {
    const { headers, text } = await asked(name, "iframe");
    expect(headers["content-type"]).toBe("text/plain; charset=utf-8");
    expect(text).toMatch(/^a\S*202E\S*b$/i);
    expect(await asked(name, "style")).toMatchObject({ status: 200, text: "a\u202eb" });
  }
  const typeOf = async (name) => (await asked(name, "image")).headers["content-type"];
  expect(await Promise.all(["goal.css", "goal.ico", "goal.svg", "goal.cjs"].map(typeOf))).toEqual([
    "text/css; charset=utf-8",
    "image/x-icon",
    "image/svg+xml",
    "text/javascript; charset=utf-8",
  ]);

  const { shared, gates } = topics.get(`screen/${state().screen}`);
  const sections = [...shared, ...gates.flatMap((gate) => gate.sections)];
  const files = sections.flatMap(({ detail }) => (detail?.kind === "files" ? detail.files : []));
  expect(new Set(files.map(({ path }) => path)).size).toBe(9);
  for (const { path } of files) expect((await ask(folder + path)).status, path).toBe(200);
});

test("a reply must fit the screen, counts once, and approves nothing without the key", async () => {
  const repo = repoAt("todo_plan_waiting_confirmation");
  const head = repo.head();
  const serving = await serve(
    repo.human.with({ SSH_ASKPASS: "false" }),
    "approve",
    "--web",
    "--json",
  );
  const { post, state } = await connect(serving.address);
  const todo = { gate: "todo_plan" };
  const strategy = { gate: "strategy", choice: "multi-agent" };
  for (const body of [
    "not JSON",
    { accepted: "all" },
    { accepted: [{ gate: "result" }] },
    { accepted: [strategy] },
    { accepted: [todo, { gate: "strategy", choice: "no-agent" }] },
    { accepted: [{ ...todo, choice: "any" }] },
    { accepted: [todo], rejection: { gates: ["todo_plan"], comments: ["No"] } },
    { rejection: { gates: ["todo_plan"], comments: [] } },
    { rejection: { gates: ["todo_plan"], comments: [" "] } },
  ])
    expect((await post(body)).status, JSON.stringify(body)).toBe(400);

  const replies = await Promise.all([1, 2].map(() => post({ accepted: [todo, strategy] })));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
  expect(await serving.exited).toBe(1);
  await eventually(() => state().outcome?.text).toContain("Nothing was signed");
  expect(serving.output).toContain('"ok": false');
  expect(repo.head()).toBe(head);
});

test("with nothing to decide, or bad usage, no page is offered", () => {
  const { human } = repoAt("requirements_discovery");
  const refused = human.run("approve", "--web");
  expect(refused).toMatchObject({ exitCode: 1, stdout: "" });
  expect(refused.stderr).toContain("No gate of csv can be opened yet");
  for (const args of [
    ["approve", "nothing", "--web"],
    ["init", "--passkey", "--key", "k"],
    ["policy", "retire", "--passkey"],
    ["policy", "spare", "k", "--passkey"],
  ])
    expect(human.run(...args).exitCode, args.join(" ")).toBe(2);
  expect(human.run("init", "--passkey").stderr).toContain("The policy lists no passkey.");
});

test("inbox --web --json gives the list and the address", async () => {
  const serving = await serve(repoAt("review").human, "inbox", "--web", "--json");
  expect(JSON.parse(serving.output)).toMatchObject({
    ok: true,
    items: [{ gates: ["result"] }],
    address: serving.address,
  });
});

test("no script but the page's own holds its libraries or its server", () => {
  repoAt("initialised").agent.must("review", "--format", "html");
  const dist = join(projectRoot, "dist");
  const scripts = readdirSync(dist).filter((name) => /\.js(on)?$/.test(name));
  const holding = (text) =>
    scripts.filter((name) => readFileSync(join(dist, name), "latin1").includes(text));
  for (const text of [
    "hljs",
    "text/event-stream",
    "dangerouslySetInnerHTML",
    "prefers-color-scheme",
    "navigator.credentials",
  ])
    expect(holding(text), text).toEqual([expect.stringMatching(/-web\.js/)]);
});
