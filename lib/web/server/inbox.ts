// The server that stays, and follows every worktree.
import { EventEmitter, once } from "node:events";
import type { Router } from "router";
import { errorMessage } from "../../errors.ts";
import { answer } from "../../ops/change/answer.ts";
import { finishedChanges } from "../../ops/review/overview.ts";
import { review } from "../../ops/review/review.ts";
import { spelledOutJson } from "../../report/formats/html/spelled-out.ts";
import { reviewPage } from "../../report/page/review-page.ts";
import { formatRefusal } from "../../report/text/print.ts";
import { printable } from "../../report/text/printable.ts";
import { isRefusal } from "../../workflow/finding.ts";
import { found, get, json, madeJson, plain, post } from "./answers.ts";
import { Desk, type DeskOptions } from "./desk.ts";
import { followDrives } from "./drives.ts";
import { type InboxRequest, type Reading, type ReadPlace, readHome } from "./home.ts";
import { Openings } from "./openings.ts";
import { text, words } from "./requests.ts";

/** It ends with the process. */
export async function serveInbox(request: InboxRequest & DeskOptions): Promise<never> {
  const { watchActivity } = await import("../../watch/activity.ts");
  const activity = await watchActivity(request.cwd);
  let reading = await readHome(request);
  let eventsRead = 0;
  const readings = new EventEmitter().setMaxListeners(0);

  /** A sitting reads the present, so an offer from before the agent's last step would seem to change under it. */
  async function open(key: string, message: string): Promise<string> {
    const heard = activity.heard();
    if (eventsRead < heard) activity.interrupt();
    while (eventsRead < heard) await once(readings, "read");
    return openings.open(key, message).id;
  }
  const desk = await Desk.open(
    request,
    inboxRoutes(() => reading, open, request),
  );
  const openings: Openings = new Openings(desk, request.remote);
  request.remote?.follow(activity.interrupt);
  const lookAtDrives = await followDrives(request.cwd, desk.board, () => reading.home);
  desk.board.publish("start", {});
  for (;;) {
    activity.follow(reading.worktrees);
    desk.board.publish("home", reading.home);
    openings.update(reading);
    lookAtDrives();
    desk.invite();
    readings.emit("read");
    await activity.changed();
    const heard = activity.heard();
    try {
      reading = await readHome(request);
    } catch (error) {
      reading.home.problems = [errorMessage(error)];
    }
    eventsRead = heard;
  }
}

function inboxRoutes(
  reading: () => Reading,
  open: (key: string, message: string) => Promise<string>,
  { remote }: InboxRequest,
): Router[] {
  const placeAt = (key: string) => found(reading().places.find((place) => place.key === key));
  return [
    post("/open/:key", async ({ key }, { message = "" }) =>
      json({ sitting: await open(key, text(message)) }),
    ),
    post("/places/:key/answer", async ({ key }, body) => {
      const place = placeAt(key);
      const answered = await answerIn(place, body);
      const result = (await remote?.deliver(place.worktree)) ?? answered;
      return isRefusal(result) ? plain(formatRefusal(result), 409) : json({});
    }),
    get("/places/:key/finished", async ({ key }) => {
      const finished = await finishedChanges(placeAt(key).worktree);
      return madeJson(spelledOutJson(finished));
    }),
    get("/places/:key/reports/:change", async ({ key, change }) => {
      const page = reviewPage(await review(placeAt(key).worktree, { change }));
      return madeJson(spelledOutJson(page));
    }),
  ];
}

function answerIn({ worktree, changes }: ReadPlace, body: Record<string, unknown>) {
  const { change } = found(changes.find((one) => one.change.id === body.change));
  // The page knows the question as it was shown, with hidden characters spelled out.
  const asked = change.questions.find(
    ({ id, question }) => printable(id) === body.id && printable(question) === body.question,
  );
  const { id, question: shown } = found(asked);
  return answer(worktree, { change: change.name, id, shown, text: words(body.text) });
}
