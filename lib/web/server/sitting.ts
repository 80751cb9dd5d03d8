import { randomUUID } from "node:crypto";
import { UsageError } from "../../errors.ts";
import type { Proposal, ProposedGate } from "../../ops/sign/person.ts";
import type { Asked, Outcome, Reply, Screen, SittingState } from "../protocol.ts";
import type { Desk } from "./desk.ts";
import type { NoteBook } from "./notes.ts";
import { Exhibits } from "./screen.ts";

/**
 * One decision, from its screen to its outcome. It lives in the server, so a tab can close and another take its
 * place, and only the first reply to each step counts.
 */
export class Sitting {
  readonly id = randomUUID();
  readonly exhibits = new Exhibits();
  screen: Screen | undefined;
  /** The gates on that screen. */
  proposed: ProposedGate[] = [];
  notes: NoteBook | undefined;
  /** It can be read ahead, with nobody there yet. */
  isAttended = false;
  private arrive = (_: boolean) => {};
  /** False if it ends before anyone comes. */
  readonly arrival = new Promise<boolean>((resolve) => {
    this.arrive = resolve;
  });
  private state: SittingState = { checks: [], found: [] };
  private steps = 0;
  private settle: ((reply: Reply) => void) | undefined;

  constructor(private readonly desk: Desk) {}

  get isOver(): boolean {
    return this.state.outcome !== undefined;
  }

  get decision(): Reply | undefined {
    return this.state.decision;
  }

  attend(): void {
    this.isAttended = true;
    this.arrive(true);
  }

  callAhead(): void {
    if (!this.isOver) this.desk.invite();
  }

  update(news: Partial<SittingState>): void {
    if (this.isOver) return;
    this.state = { ...this.state, ...news };
    this.desk.board.publish(`sitting/${this.id}`, this.state);
  }

  /** Returns the screen's id. */
  show(proposal: Proposal): string {
    const id = randomUUID();
    if (this.isOver) return id;
    this.forgetScreen();
    this.screen = this.exhibits.screenOf(proposal);
    this.proposed = proposal.gates;
    const { change, notesFolder } = proposal;
    if (change && notesFolder) this.notes ??= this.desk.notesOf(change, notesFolder);
    this.desk.board.publish(`screen/${id}`, this.screen);
    this.update({ screen: id });
    this.desk.invite();
    return id;
  }

  ask(asked: Asked): Promise<Reply> {
    if (this.isOver) return Promise.resolve({});
    this.update({ prompt: { ...asked, step: ++this.steps } });
    this.desk.invite();
    return new Promise((resolve) => {
      this.settle = resolve;
    });
  }

  /** False if that step is not the one that waits. */
  reply(step: number, reply: Reply): boolean {
    const { prompt } = this.state;
    if (prompt?.step !== step) return false;
    if (prompt.kind === "decide" && this.screen) {
      checkDecision(this.screen, reply);
      this.update({ decision: reply, prompt: undefined });
    } else this.update({ prompt: undefined });
    this.settle?.(reply);
    return true;
  }

  /** Whatever still waits gets a no. */
  end(outcome: Outcome): void {
    this.update({ outcome, prompt: undefined, unlocking: false });
    this.arrive(false);
    this.settle?.({});
    this.exhibits.close();
  }

  forget(): void {
    this.forgetScreen();
    this.desk.board.forget(`sitting/${this.id}`);
  }

  private forgetScreen(): void {
    if (this.state.screen) this.desk.board.forget(`screen/${this.state.screen}`);
  }
}

/** Throws unless a terminal could have given these answers to this screen. */
export function checkDecision(
  { gates, change }: Screen,
  { accepted = [], rejection }: Reply,
): void {
  const names = accepted.map(({ gate }) => gate);
  for (const { gate, choice } of accepted) {
    const offered = gates.find((one) => one.gate === gate);
    if (!offered?.after.every((earlier) => names.includes(earlier)))
      throw new UsageError(`Gate ${gate} is not offered, or builds on one that is not accepted.`);
    if (choice !== offered.choice && !offered.choices?.includes(choice ?? ""))
      throw new UsageError(`Gate ${gate} has no such choice.`);
  }
  if (!rejection) return;
  const isLeft = (gate: string) => gates.some((one) => one.gate === gate) && !names.includes(gate);
  if (!change || rejection.gates.length === 0 || !rejection.gates.every(isLeft))
    throw new UsageError("Only a change's gates that are not accepted can be sent back.");
  if (rejection.comments.length === 0) throw new UsageError("Say why, in a comment.");
}
