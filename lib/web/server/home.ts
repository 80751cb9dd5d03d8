// Reads every worktree into the home view, and into the decisions that it offers.

import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { errorMessage } from "../../errors.ts";
import { encodePath } from "../../git/tree-format.ts";
import { isFile } from "../../git/work-tree.ts";
import type { Worktree } from "../../git/worktrees.ts";
import { approvePolicy } from "../../ops/policy/approve-policy.ts";
import { showPolicy } from "../../ops/policy/show-policy.ts";
import type { RemoteInbox } from "../../ops/remote/remote-inbox.ts";
import { type Overview, overview } from "../../ops/review/overview.ts";
import { approve } from "../../ops/sign/approve.ts";
import { type InboxItem, readInbox } from "../../ops/status/inbox.ts";
import { vouch } from "../../ops/vouch/vouch.ts";
import type { Content } from "../../ops/work/what-changed.ts";
import { inboxProblems, namedGates, openingCommand } from "../../report/text/inbox.ts";
import { skill, WHY } from "../../workflow/command-line.ts";
import { digestOf, hashHex, shortDigest } from "../../workflow/digest.ts";
import { pathsOf } from "../../workflow/manifest.ts";
import { KIT } from "../../workflow/paths.ts";
import type { Home, Waiting } from "../protocol.ts";
import type { Business } from "./conduct.ts";

export interface InboxRequest {
  cwd: string;
  /** The key that was named. */
  key?: string;
  /** Show this change alone. */
  change?: string;
  /** Show its branches, instead of this clone's worktrees. */
  remote?: RemoteInbox;
}

export interface Offer {
  waiting: Waiting;
  /** The commit that it was read at. A vouch has none, since its staged edits are not known without reading it. */
  head?: string;
  /** What its screen would show, to tell when an open one is out of date. */
  contents: Content[];
  /** The same in a later reading, where an edit has made it wait no longer. */
  contentsIn?(reading: Reading): Content[] | undefined;
  /** A vouch takes a message. */
  business(message: string): Business<object>;
}

export interface ReadPlace extends Worktree {
  key: string;
  changes: Overview["changes"];
  offers: Offer[];
}

export interface Reading {
  home: Home;
  places: ReadPlace[];
  worktrees: string[];
}

const keyOf = (...parts: unknown[]) => shortDigest(digestOf(parts), 16);

export async function readHome(request: InboxRequest): Promise<Reading> {
  const { items, worktrees, problems } = request.remote?.read() ?? (await readInbox(request.cwd));
  const isReadable = ({ worktree }: Worktree) =>
    existsSync(join(worktree, KIT)) && !problems.some((one) => one.worktree === worktree);
  const places: ReadPlace[] = [];
  for (const place of worktrees.filter(isReadable)) {
    const own = items.filter(({ worktree }) => worktree === place.worktree);
    try {
      places.push(await readPlace(place, own, request));
    } catch (error) {
      problems.push({ ...place, error: errorMessage(error) });
    }
  }
  const home: Home = {
    repository: basename(request.remote?.clone.top ?? worktrees[0]?.worktree ?? request.cwd),
    places: places.filter(isWorthShowing).map(({ key, branch, worktree, changes, offers }) => ({
      key,
      name: branch ?? worktree,
      changes: changes.map(({ change }) => change),
      waiting: offers.map(({ waiting }) => waiting),
    })),
    problems: inboxProblems(problems),
  };
  return { home, places, worktrees: worktrees.map(({ worktree }) => worktree) };
}

/** A task's worktree shows in its change's card, and by itself only when it has a decision of its own. */
function isWorthShowing({ changes, offers }: ReadPlace): boolean {
  const isForTask = changes.some(({ change }) => change.isTaskWorktree);
  return !isForTask || offers.some(({ waiting }) => waiting.kind === "gates");
}

async function readPlace(
  place: Worktree,
  items: InboxItem[],
  request: InboxRequest,
): Promise<ReadPlace> {
  const { worktree: cwd } = place;
  const [{ changes: all, uncovered, head }, policy] = await Promise.all([
    overview(cwd),
    showPolicy(cwd),
  ]);
  const only = request.change?.normalize();
  const changes = all.filter(({ change }) => !only || change.name === only);
  const offers = changes
    .flatMap((one) => gateOffers(one, items, request.key))
    .map((offer): Offer => ({ ...offer, head }));

  const { key } = request;
  const signedEdit = items.find((item) => item.kind === "policy");
  if (!only && (policy.edited.length > 0 || signedEdit))
    offers.push({
      waiting: {
        key: keyOf(cwd, "policy"),
        kind: "policy",
        paths: policy.edited,
        lacking: signedEdit?.lacking,
      },
      head,
      contents: [{ files: versionsOnDisk(cwd, policy.edited) }],
      business: () => ({
        cwd,
        command: skill("policy", "approve"),
        operation: (person) => approvePolicy(cwd, { key }, person),
      }),
    });
  const { message, lacking } = items.find((item) => item.kind === "vouch") ?? {};
  // Staged edits are not known until it is opened, so a vouch is always on offer.
  if (!only)
    offers.push({
      waiting: {
        key: keyOf(cwd, "vouch"),
        kind: "vouch",
        paths: pathsOf(uncovered),
        message,
        lacking,
      },
      contents: [{ manifest: uncovered }],
      business: (why) => ({
        cwd,
        command: skill("vouch", "-m", WHY),
        operation: (person) => vouch(cwd, { message: why, key }, person),
      }),
    });
  return { ...place, key: keyOf(cwd), changes, offers };
}

function versionsOnDisk(top: string, paths: readonly string[]): Record<string, string> {
  const versionOf = (file: string) =>
    isFile(file) ? hashHex("sha256", readFileSync(encodePath(file))) : "";
  return Object.fromEntries(paths.map((path) => [path, versionOf(join(top, path))]));
}

function gateOffers(
  { change: { name, id }, contents }: Overview["changes"][number],
  items: InboxItem[],
  key?: string,
): Offer[] {
  return items.flatMap((item): Offer[] => {
    if (item.kind !== "gates" || item.change !== name) return [];
    const { worktree: cwd, gates, lacking } = item;
    const request = { change: name, gates: namedGates(item).map((gate) => ({ gate })), key };
    const ofGates = (all: Map<string, Content>) => gates.flatMap((gate) => all.get(gate) ?? []);
    return [
      {
        waiting: { key: keyOf(cwd, id, gates), kind: "gates", change: name, gates, lacking },
        contents: ofGates(contents),
        contentsIn({ places }) {
          const changes = places.find(({ worktree }) => worktree === cwd)?.changes;
          const later = changes?.find(({ change }) => change.id === id);
          return later && ofGates(later.contents);
        },
        business: () => ({
          cwd,
          key,
          command: openingCommand(item),
          operation: (person, early) => approve(cwd, { ...request, early }, person),
        }),
      },
    ];
  });
}
