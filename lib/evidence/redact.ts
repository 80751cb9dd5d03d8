import { stripVTControlCharacters } from "node:util";

const SECRET_NAME = /KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|PRIVATE|COOKIE|PIN$|_PWD?$/i;
/** Variables that describe the shell. Their values fill ordinary output, such as paths in a stack trace. */
const HARMLESS_NAME =
  /^(PATH|HOME|PWD|OLDPWD|INIT_CWD|SHELL|USER|LOGNAME|TMPDIR|TERM|COLORTERM|LANG|LANGUAGE|LC_(ALL|CTYPE|MESSAGES)|TZ|_|EDITOR|GIT_EDITOR|NODE|NODE_ENV|(NODE_|PYTHON)PATH|VIRTUAL_ENV|CONDA_PREFIX|XDG_[A-Z]+_HOME|npm_(package_(name|version|json)|lifecycle_event|command|(node_)?execpath))$/;

/** A secret's name proves nothing, so every value long enough to be one is hidden, in its common encodings too. */
export function redact(output: string, env: NodeJS.ProcessEnv): string {
  const secrets = new Map<string, string>();
  for (const [name, value = ""] of Object.entries(env)) {
    if (HARMLESS_NAME.test(name) || /^(true|false)$/i.test(value)) continue;
    for (const part of partsOf(value, SECRET_NAME.test(name) ? 4 : 8))
      for (const form of encodings(part)) secrets.set(form, name);
  }
  const text = stripVTControlCharacters(output);
  const present = [...secrets.keys()]
    .filter((secret) => text.includes(secret))
    .sort((a, b) => b.length - a.length);
  if (present.length === 0) return text;
  const anyOfThem = new RegExp(
    present.map((secret) => secret.replace(/\W/g, "\\$&")).join("|"),
    "g",
  );
  return text.replace(anyOfThem, (secret) => `[redacted $${secrets.get(secret)}]`);
}

/** A program may print one piece alone: a line of a key, a password in a URL, the token after "Bearer". */
function partsOf(value: string, shortest: number): Set<string> {
  const lines = [value, ...value.split("\n")]
    .map((part) => part.trim())
    .filter((part) => part.length >= shortest);
  const passwords = [
    ...value.matchAll(/:\/\/[^/:@\s]*:([^/@\s]{4,})@|(?:password|pwd)=([^;&\s]{4,})/gi),
  ];
  const tokens = value.split(/[^\w+.~-]+/).filter((word) => word.length >= 16 && /\d/.test(word));
  return new Set([
    ...lines,
    ...passwords.map(([, inUrl, named]) => inUrl ?? named ?? ""),
    ...tokens,
  ]);
}

function encodings(part: string): string[] {
  const bytes = Buffer.from(part);
  // Inside longer base64, as in Basic authentication, a secret starts at one of three offsets.
  const base64 = [0, 1, 2].flatMap((skipped) => {
    const whole = bytes.subarray(skipped, bytes.length - ((bytes.length - skipped) % 3));
    return [whole.toString("base64"), whole.toString("base64url")];
  });
  const escaped = [JSON.stringify(part).slice(1, -1), encodeURIComponent(bytes.toString())];
  return [part, ...escaped, bytes.toString("hex"), ...base64].filter((form) => form.length >= 4);
}
