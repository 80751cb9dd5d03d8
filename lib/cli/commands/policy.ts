import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../../errors.ts";
import { approvePolicy, type PolicyRequest } from "../../ops/policy/approve-policy.ts";
import { enrolKey, join } from "../../ops/policy/enrol-key.ts";
import {
  addSigner,
  removePolicy,
  removeSigner,
  setGateRule,
  setSetting,
} from "../../ops/policy/policy-edits.ts";
import { showPolicy } from "../../ops/policy/show-policy.ts";
import { formatPolicy, formatSigned } from "../../report/text/policy.ts";
import { formatNextStep } from "../../report/text/print.ts";
import { printableLine } from "../../report/text/printable.ts";
import { paragraphs } from "../../report/text/screen.ts";
import { runnable, spelled } from "../../runnable.ts";
import { readPublicKey, signerFingerprint } from "../../trust/public-key.ts";
import { skill } from "../../workflow/command-line.ts";
import { type Command, type Invocation, outcome } from "../command.ts";
import { signingOptions, terminalPerson } from "../person/terminal-person.ts";

interface Action {
  args?: string;
  help: string;
  /** The options that only this action takes. */
  options?: string[];
  run(invocation: Invocation, args: string[]): ReturnType<Command["run"]>;
}

async function sign(
  invocation: Invocation,
  request: PolicyRequest,
  done = "The new policy is in force.",
) {
  const { cwd, value } = invocation;
  const full = {
    ...request,
    alone: request.edits !== undefined,
    message: value("message") ?? request.message,
    key: value("key"),
  };
  return outcome(await approvePolicy(cwd, full, terminalPerson(invocation)), (signed) =>
    formatSigned(signed, done),
  );
}

async function enrol(invocation: Invocation, replace: boolean, newKey: string | undefined) {
  const { cwd, value } = invocation;
  const request = { replace, newKey, key: value("key"), message: value("message") };
  return outcome(await enrolKey(cwd, request, terminalPerson(invocation)), (signed) => {
    const key = printableLine(signed.key);
    const command = skill("init", "--key", signed.key);
    if (!replace)
      return paragraphs(
        `Your spare key is ${key}. Keep it off this machine.`,
        formatSigned(signed, ""),
      );
    return paragraphs(
      formatSigned(signed, `This clone now signs with ${key}.`),
      formatNextStep({
        actor: "human",
        repair: signed.in_force ? "In your other clones" : "After that",
        command,
      }),
    );
  });
}

const actions: Record<string, Action> = {
  show: {
    help: "Signers, gates and settings (the default)",
    run: async ({ cwd }) => outcome(await showPolicy(cwd), formatPolicy),
  },
  approve: {
    help: "Sign your edits of the policy files, or another signer's",
    run: (invocation) => sign(invocation, {}),
  },
  join: {
    args: "[name]",
    help: "Make your key, and get a request to send to a signer",
    async run(invocation, [name]) {
      const request = await join(
        invocation.cwd,
        { name, key: invocation.value("key") },
        terminalPerson(invocation),
      );
      return outcome(request, ({ key, fingerprint, command }) =>
        paragraphs(
          `Key:         ${printableLine(key)}\nFingerprint: ${fingerprint}`,
          command
            ? `Send this command to a signer, and pull once they have pushed:\n\n  ${runnable(command)}`
            : "That key is among the signers already.",
        ),
      );
    },
  },
  add: {
    args: "<name> <key>...",
    help: "Add a signer or a key: a public key's file, or its text",
    options: ["authority", "until"],
    run(invocation, [name = "", ...words]) {
      const { cwd, flag, value } = invocation;
      const written = words.join(" ");
      const isFile =
        !/^(openpgp|(ssh|sk|ecdsa)-\S+)\s/.test(written) &&
        statSync(resolve(cwd, written), { throwIfNoEntry: false })?.isFile();
      const publicKey = isFile ? readFileSync(resolve(cwd, written), "utf8") : written;
      const signer = { name, publicKey, authority: flag("authority"), until: value("until") };
      const message = `add ${name} with ${signerFingerprint(readPublicKey(publicKey))}`;
      return sign(invocation, { message, edits: (session) => addSigner(session, signer) });
    },
  },
  remove: {
    args: "<name|fingerprint>",
    help: "Remove a signer, or one key",
    run: (invocation, [who = ""]) =>
      sign(invocation, {
        message: `remove ${who}`,
        edits: (session) => removeSigner(session, who),
      }),
  },
  rotate: {
    args: "[new-key]",
    help: "Replace the key that you sign with",
    run: (invocation, [newKey]) => enrol(invocation, true, newKey),
  },
  spare: {
    args: "[new-key]",
    help: "Add a second key of your own",
    run: (invocation, [newKey]) => enrol(invocation, false, newKey),
  },
  gate: {
    args: "<gate> [name]...",
    help: "Say who may open a gate, and with --required how many must",
    options: ["required"],
    run(invocation, [gate = "", ...names]) {
      const count = invocation.value("required");
      if (count !== undefined && !/^[1-9]\d{0,3}$/.test(count))
        throw new UsageError(`--required takes a number of people, found "${count}".`);
      const rule = {
        people: names.length > 0 ? [...new Set(names)] : undefined,
        required: count ? Number(count) : undefined,
      };
      return sign(invocation, {
        message: `set the rule for ${gate}`,
        edits: (session) => setGateRule(session, gate, rule),
      });
    },
  },
  set: {
    args: "<setting> <value>",
    help: "Set outside_changes, rerun, require_touch, require_pin or allow_unattended_key",
    run: (invocation, [name = "", word = ""]) =>
      sign(invocation, {
        message: `set ${name} to ${word}`,
        edits: (session) => setSetting(session, name, word),
      }),
  },
  retire: {
    help: "Remove the policy, so that nothing is guarded",
    run: (invocation) =>
      sign(
        invocation,
        { message: "retire", edits: async (session) => removePolicy(session) },
        `The policy is retired. Once this has landed, remove any CI job and run ${spelled("uninstall")} in each clone.`,
      ),
  },
};

const usageOf = (name: string) => `${name} ${actions[name]?.args ?? ""}`.trim();

export const command: Command = {
  summary: "Show or edit who may approve what",
  args: `[${Object.keys(actions).join("|")}] [args]...`,
  description: [
    "Every edit is signed under the policy before it.\n",
    ...Object.entries(actions).map(([name, { help }]) => `  ${usageOf(name).padEnd(27)}${help}`),
  ].join("\n"),
  options: {
    message: { value: "MSG", short: "m", help: "What the edit is for" },
    ...signingOptions,
    required: { value: "K", help: "gate: how many different people must sign" },
    until: { value: "YYYY-MM-DD", help: "add: the key's last valid day, in UTC" },
    authority: {
      help: "add: the key signs certificates, and the name is a pattern such as *@example.com",
    },
  },
  examples: [
    "git-skill policy",
    "git-skill policy join",
    "git-skill policy add ada@example.com ada.pub",
    "git-skill policy gate result --required 2",
    "git-skill policy set outside_changes report",
  ],
  run(invocation) {
    const [name = "show", ...args] = invocation.args;
    const action = Object.hasOwn(actions, name) ? actions[name] : undefined;
    if (!action)
      throw new UsageError(
        `Unknown action "${name}". Expected ${Object.keys(actions).join(", ")}.`,
      );
    const expected = action.args?.split(" ") ?? [];
    const misplaced = Object.values(actions)
      .flatMap(({ options = [] }) => options)
      .some(
        (option) => invocation.value(option) !== undefined && !action.options?.includes(option),
      );
    if (
      misplaced ||
      expected[args.length]?.startsWith("<") ||
      (args.length > expected.length && !action.args?.endsWith("..."))
    )
      throw new UsageError(
        `Usage: ${spelled("policy")} ${usageOf(name)}\nSee git-skill help policy.`,
      );
    return action.run(invocation, args);
  },
};
