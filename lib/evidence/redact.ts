import { stripVTControlCharacters } from "node:util";

const SECRET_NAME = /KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|PRIVATE|COOKIE|PIN$/i;
/** Variables that describe the shell. Their values fill ordinary output, such as paths in a stack trace. */
const HARMLESS_NAME =
  /^(PATH|HOME|PWD|OLDPWD|INIT_CWD|SHELL|USER|LOGNAME|TMPDIR|TERM.*|COLORTERM|LANG.*|LC_.*|TZ|_|EDITOR|GIT_EDITOR|NODE|NODE_ENV|npm_(package|lifecycle|command|node|execpath).*)$/;

/** A secret's name proves nothing, so every value long enough to be one is hidden, in its common encodings too. */
export function redact(output: string, env: NodeJS.ProcessEnv): string {
  const secrets = new Map<string, string>();
  for (const [name, value = ""] of Object.entries(env)) {
    if (HARMLESS_NAME.test(name)) continue;
    const shortest = SECRET_NAME.test(name) ? 4 : 8;
    const password = /:\/\/[^/:@\s]*:([^/@\s]{4,})@/.exec(value)?.[1];
    const parts = [value, ...value.split(/\r?\n/)].map((part) => part.trim()).filter((part) => part.length >= shortest);
    for (const part of password ? [...parts, password] : parts) {
      const bytes = Buffer.from(part);
      const encoded = [bytes.toString("base64").slice(0, Math.floor(bytes.length / 3) * 4), bytes.toString("hex")];
      for (const form of [part, JSON.stringify(part).slice(1, -1), encodeURIComponent(bytes.toString()), ...encoded])
        secrets.set(form, name);
    }
  }
  const text = stripVTControlCharacters(output);
  const present = [...secrets.keys()].filter((secret) => text.includes(secret)).sort((a, b) => b.length - a.length);
  if (present.length === 0) return text;
  const anyOfThem = new RegExp(present.map((secret) => secret.replace(/\W/g, "\\$&")).join("|"), "g");
  return text.replace(anyOfThem, (secret) => `[redacted $${secrets.get(secret)}]`);
}
