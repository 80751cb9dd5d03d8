import { writeConfig } from "../../git/config.ts";
import type { Repository } from "../../git/repository.ts";
import { LAUNCHER_SETTING, launcherPath } from "../../package.ts";
import { spelled } from "../../runnable.ts";
import { withInstallLock } from "../../store/clone/lock.ts";
import { CLONE_HOOKS } from "../../store/install/hook-scripts.ts";
import { installHooks } from "../../store/install/hooks.ts";
import { configuredKey, KEY_SETTING, keyName, type SigningKey } from "../../trust/signing-key.ts";
import { SIGNERS_FILE } from "../../workflow/paths.ts";
import type { Trust } from "../../workflow/policy-chain.ts";
import { trustNotices } from "../transaction/notices.ts";
import { ROOT_SETTING } from "../transaction/session.ts";
import { diagnoseHooks } from "./diagnose-hooks.ts";

export interface ClonePrepared {
  root: string;
  target: string;
  /** The approval key that this clone uses, if it has one. */
  key: string | null;
  hooks: string[];
  notices: string[];
}

/** What every clone needs for itself: the pin, the key's place and the hooks. */
export async function prepareClone(
  repo: Repository,
  trust: Trust,
  key: SigningKey | undefined,
): Promise<ClonePrepared> {
  const set = (name: string, value: string) => writeConfig(repo, name, value);
  const { hooks, diagnoses } = await withInstallLock(repo, async () => {
    await set(ROOT_SETTING, trust.root);
    if (key) await set(KEY_SETTING, key.setting);
    // Lets git verify-commit and git log --show-signature check approvals too.
    if (!repo.config.has("gpg.ssh.allowedsignersfile"))
      await set("gpg.ssh.allowedSignersFile", SIGNERS_FILE);
    await set(LAUNCHER_SETTING, launcherPath);
    return { hooks: await installHooks(repo, CLONE_HOOKS), diagnoses: await diagnoseHooks(repo) };
  });
  const unreached = diagnoses.filter(({ status }) => status !== "ok");
  const used = key ?? configuredKey(repo);
  return {
    root: trust.root,
    target: trust.current.settings.target,
    key: used ? keyName(used) : null,
    hooks,
    notices: [
      ...trustNotices(trust),
      ...unreached.map(({ detail }) => `${detail} See ${spelled("doctor")}.`),
    ],
  };
}
