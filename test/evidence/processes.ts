import { expect } from "vitest";
import { exec } from "../support/world.ts";

export const PATIENTLY = { timeout: 60_000 };

/** A process that nobody has collected yet has ended too. */
export async function expectEnded(pid) {
  expect(Number(pid)).toBeGreaterThan(1);
  await expect
    .poll(() => exec("ps", ["-o", "stat=", "-p", pid.trim()], {}).stdout, PATIENTLY)
    .toMatch(/^\s*(Z|$)/);
}
