// Who may talk to the server, and what a browser lets its answers do.
import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import type { RequestListener } from "node:http";
import type { RequestHandler } from "router";
import { assets } from "../assets.ts";
import { plain, send } from "./answers.ts";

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

const NOT_OURS = plain("Use the address that git-skill printed.", 403);

/** A name that only resolves to this machine, as in DNS rebinding, is not ours. */
export function onlyOwnHost(origin: () => string, serve: RequestListener): RequestListener {
  return (request, response) => {
    response.setHeader("Content-Security-Policy", NOTHING_ALLOWED.join("; "));
    response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
    response.setHeader("Referrer-Policy", "no-referrer");
    response.setHeader("X-Content-Type-Options", "nosniff");
    response.setHeader("Cache-Control", "no-store");
    const isOwn = `http://${request.headers.host}` === origin();
    return isOwn ? serve(request, response) : send(response, NOT_OURS);
  };
}

/** A browser names the origin of every request that could write, and of any that another page could read. */
export function onlyOwnPage(
  origin: () => string,
  secret: string,
): RequestHandler<{ secret: string }> {
  return ({ headers, method, params }, response, next) => {
    const from = headers.origin ?? (method === "GET" ? origin() : undefined);
    const isOwn = from === origin() && isSecret(params.secret, secret);
    return isOwn ? next() : send(response, NOT_OURS);
  };
}
