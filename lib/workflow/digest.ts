import { hash } from "node:crypto";

export function hashHex(algorithm: string, data: string | Uint8Array): string {
  return hash(algorithm, data, "hex");
}

export function digestOfBytes(data: string | Uint8Array): string {
  return `sha256:${hashHex("sha256", data)}`;
}

/** A digest of what a value means, so that reformatting its file changes nothing. */
export function digestOf(value: unknown): string {
  return digestOfBytes(canonical(value));
}

export function shortDigest(digest: string, length = 12): string {
  return digest.slice("sha256:".length, "sha256:".length + length);
}

/** JSON with sorted keys and no spaces. */
export function canonical(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "null";
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  let fields = "";
  for (const key of Object.keys(value).sort()) {
    const field = (value as Record<string, unknown>)[key];
    if (field !== undefined) fields += `,${JSON.stringify(key)}:${canonical(field)}`;
  }
  return `{${fields.slice(1)}}`;
}
