// Who may talk to the server, and what a browser lets its answers do.
import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { assets } from "../assets.ts";

export const newSecret = () => randomBytes(24).toString("base64url");

export function isSecret(given: string | undefined, secret: string): boolean {
  const bytes = Buffer.from(given ?? "");
  return bytes.length === secret.length && timingSafeEqual(bytes, Buffer.from(secret));
}

const exactly = (source: string) => `'sha256-${hash("sha256", source, "base64")}'`;

const NOTHING_ALLOWED = [
  "default-src 'none'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
];

/** An agent's previews come from this origin too, so scripts are allowed one by one. */
export function pagePolicy(address: string): string {
  return [
    ...NOTHING_ALLOWED,
    `script-src ${exactly(assets.script)} ${address}painters.js`,
    `style-src ${exactly(assets.style)}`,
    ...["img", "connect", "frame"].map((kind) => `${kind}-src 'self'`),
    "require-trusted-types-for 'script'",
  ].join("; ");
}

/**
 * An agent's file has no origin, even in a tab of its own, so it can reach neither the page nor a passkey.
 * It can load the files beside it, and nothing else.
 */
export function agentsFileHeaders(folder?: string): Record<string, string> {
  const active = [
    "sandbox allow-scripts",
    `default-src ${folder} data: blob: 'unsafe-inline'`,
    "connect-src 'none'",
    "form-action 'none'",
    "frame-ancestors 'self'",
  ];
  const inert = ["sandbox", "default-src 'none'", "style-src 'unsafe-inline'"];
  return {
    "Content-Security-Policy": (folder ? active : inert).join("; "),
    "Permissions-Policy": "publickey-credentials-get=(), publickey-credentials-create=()",
  };
}

/** A name that only resolves to this machine, as in DNS rebinding, is not ours. */
export function onlyOwnHost(origin: () => string): MiddlewareHandler {
  return async (context, next) => {
    context.header("Content-Security-Policy", NOTHING_ALLOWED.join("; "));
    context.header("Cross-Origin-Opener-Policy", "same-origin");
    context.header("Referrer-Policy", "no-referrer");
    context.header("X-Content-Type-Options", "nosniff");
    context.header("Cache-Control", "no-store");
    const isOwn = `http://${context.req.header("Host")}` === origin();
    return isOwn ? next() : context.text("Use the address that git-skill printed.", 403);
  };
}

/** A browser names the origin of every request that could write, and of any that another page could read. */
export function onlyOwnPage(origin: () => string, secret: string): MiddlewareHandler {
  return async (context, next) => {
    const { req } = context;
    const from = req.header("Origin") ?? (req.method === "GET" ? origin() : undefined);
    const isOwn = from === origin() && isSecret(req.param("secret"), secret);
    return isOwn ? next() : context.text("Use the address that git-skill printed.", 403);
  };
}
