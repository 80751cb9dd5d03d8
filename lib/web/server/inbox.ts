// The server that stays: it follows every worktree, and opens a sitting for each decision that is asked for.
import { Hono } from "hono";
import { errorMessage, UsageError } from "../../errors.ts";
import { answer } from "../../ops/change/answer.ts";
import { finishedChanges } from "../../ops/review/overview.ts";
import { review } from "../../ops/review/review.ts";
import { whatChanged } from "../../ops/sign/what-changed.ts";
import { spelledOutJson } from "../../report/formats/html/spelled-out.ts";
import { reviewPage } from "../../report/page/review-page.ts";
import { formatRefusal, printError } from "../../report/text/print.ts";
import { printable } from "../../report/text/printable.ts";
import { watchActivity } from "../../watch/activity.ts";
import { isRefusal } from "../../workflow/finding.ts";
import { conduct } from "./conduct.ts";
import { Desk, type DeskOptions } from "./desk.ts";
import { type InboxRequest, type Offer, type Reading, readHome } from "./home.ts";
import { bodyOf, text, words } from "./requests.ts";
import { found, json } from "./routes.ts";
import type { Sitting } from "./sitting.ts";

/** It ends with the process. */
export async function serveInbox(request: InboxRequest & DeskOptions): Promise<never> {
  const inbox = new Inbox(await readHome(request));
  const activity = await watchActivity(request.cwd);
  const desk = await Desk.open(request, (opened) => inbox.routes(opened));
  desk.board.publish("start", {});
  for (;;) {
    const { home, worktrees } = inbox.reading;
    activity.follow(worktrees);
    desk.board.publish("home", home);
    desk.invite();
    await activity.changed();
    try {
      inbox.update(await readHome(request));
    } catch (error) {
      home.problems = [errorMessage(error)];
    }
  }
}

interface Opened {
  sitting: Sitting;
  offer: Offer;
  message: string;
}

class Inbox {
  /** By the key of the offer. */
  private readonly opened = new Map<string, Opened>();

  constructor(public reading: Reading) {}

  /** Ends each screen that no longer shows what waits. Once the person has answered, the signing sequence sees to that. */
  update(reading: Reading): void {
    this.reading = reading;
    for (const [key, { sitting, offer }] of this.opened) {
      if (sitting.decision) continue;
      const present = this.offer(key);
      const names = whatChanged(
        offer.contents,
        present?.contents ?? offer.contentsIn?.(reading) ?? offer.contents,
      );
      if (!present || names.length > 0)
        sitting.end({ kind: "outdated", names, stillWaits: present !== undefined });
    }
  }

  routes(desk: Desk): Hono {
    const placeOf = (key: string) => found(this.reading.places.find((one) => one.key === key));
    return new Hono()
      .post("/open/:key", async (context) => {
        const { message = "" } = await bodyOf(context);
        return context.json({
          sitting: this.open(desk, context.req.param("key"), text(message)).id,
        });
      })
      .post("/places/:key/answer", async (context) => {
        const { worktree, changes } = placeOf(context.req.param("key"));
        const body = await bodyOf(context);
        const { name, questions } = found(
          changes.find(({ change }) => change.id === body.change),
        ).change;
        // The page knows the question as it was shown, with hidden characters spelled out.
        const isShown = ({ id, question }: (typeof questions)[number]) =>
          printable(id) === body.id && printable(question) === body.question;
        const { id, question: shown } = found(questions.find(isShown));
        const result = await answer(worktree, { change: name, id, shown, text: words(body.text) });
        return isRefusal(result) ? context.text(formatRefusal(result), 409) : context.json({});
      })
      .get("/places/:key/finished", async (context) =>
        json(
          context,
          spelledOutJson(await finishedChanges(placeOf(context.req.param("key")).worktree)),
        ),
      )
      .get("/places/:key/reports/:change", async (context) => {
        const { key, change } = context.req.param();
        return json(
          context,
          spelledOutJson(reviewPage(await review(placeOf(key).worktree, { change }))),
        );
      });
  }

  private offer(key: string): Offer | undefined {
    return this.reading.places
      .flatMap(({ offers }) => offers)
      .find(({ waiting }) => waiting.key === key);
  }

  /** A second tab joins the sitting that is open. */
  private open(desk: Desk, key: string, message: string): Sitting {
    const earlier = this.opened.get(key);
    if (earlier && !earlier.sitting.isOver && earlier.message === message) return earlier.sitting;
    const offer = found(this.offer(key));
    if (offer.waiting.kind === "vouch" && !message.trim())
      throw new UsageError("Say what this code is.");

    earlier?.sitting.end({ kind: "left" });
    this.dropEnded(desk);
    const sitting = desk.newSitting();
    this.opened.set(key, { sitting, offer, message });
    conduct(sitting, offer.business(message)).catch((error) => printError(errorMessage(error)));
    return sitting;
  }

  private dropEnded(desk: Desk): void {
    for (const [key, { sitting }] of this.opened) {
      if (!sitting.isOver) continue;
      desk.drop(sitting);
      this.opened.delete(key);
    }
  }
}
