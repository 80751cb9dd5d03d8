// Call these in a test, or give them to `beforeEach`. They hold until the test ends.
import { onTestFinished } from "vitest";
import { isWarm } from "./warm.ts";

function switchOff(what) {
  const before = isWarm[what];
  isWarm[what] = false;
  onTestFinished(() => {
    isWarm[what] = before;
  });
}

/** From here on, every hook starts Node. */
export function useRealHooks() {
  switchOff("hooks");
}

/** From here on, every command and every hook starts Node. */
export function useRealCommand() {
  switchOff("commands");
  useRealHooks();
}
