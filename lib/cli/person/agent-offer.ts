import { type ProjectPlan, planProject, writeChanges } from "../../agents/install.ts";
import { isPresent } from "../../agents/places.ts";
import { runtimes } from "../../agents/registry.ts";
import { Undecided } from "../../errors.ts";
import { printError } from "../../report/text/print.ts";
import { spelled } from "../../runnable.ts";
import { confirm } from "./terminal-person.ts";

/** `init`'s offer of settings for the agents that it finds. They are signed with the root. */
export class AgentOffer {
  private accepted?: { top: string; plan: ProjectPlan };

  async ask(top: string, policyText: string): Promise<ProjectPlan["edits"]> {
    const agents = runtimes.filter(isPresent);
    const titles = agents.map(({ title }) => title).join(", ");
    if (!titles || !(await confirm(`Add git-skill's rule, skill, roles and hooks for ${titles}?`)))
      return {};
    try {
      this.accepted = {
        top,
        plan: await planProject(top, { action: "install", agents }, policyText),
      };
      return this.accepted.plan.edits;
    } catch (error) {
      if (!(error instanceof Undecided)) throw error;
      printError(
        `${error.message}\nGoing on without them. Afterwards, run: ${spelled("agents", "install")}`,
      );
      return {};
    }
  }

  /** Once the root is signed: writes the files that stay out of git, and returns the notices. */
  finish(): string[] {
    if (!this.accepted) return [];
    writeChanges(this.accepted.top, this.accepted.plan.local);
    return this.accepted.plan.notes;
  }
}
