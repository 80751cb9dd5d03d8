// A proposal as the page gets it, and the content that the page may ask for.
import type { Objects } from "../../git/objects.ts";
import type { Proposal, ProposedGate, Section } from "../../ops/sign/person.ts";
import { spelledOutJson } from "../../report/formats/html/spelled-out.ts";
import { LIMITS } from "../../store/parse/limits.ts";
import { escapedPath, type FileDiff } from "../../workflow/diff/file-diff.ts";
import { digestOf, shortDigest } from "../../workflow/digest.ts";
import { isRegularFile, oidOf } from "../../workflow/manifest.ts";
import type { Screen, ShownFile, ShownPreview, ShownSection } from "../protocol.ts";
import { newSecret } from "./guard.ts";

/** Up to this much code goes to every tab unasked, which saves the page a request. */
const LITTLE_CODE = { files: 200, characters: 300_000 };

/** Serves only what a screen has named, from the objects that the signature is about. */
export class Exhibits {
  /** Opens the previews, and nothing else. */
  readonly pass = newSecret();
  private objects: Objects | undefined;
  private readonly code = new Map<string, readonly FileDiff[]>();
  private readonly previews = new Map<string, string>();
  private readonly blobs = new Set<string>();

  screenOf({ title, notices, change, gates, objects }: Proposal): Screen {
    this.objects = objects;
    const all = gates.flatMap(({ sections }) => sections);
    return {
      title,
      notices,
      change,
      previews: `/previews/${this.pass}/`,
      shared: this.shown(all.filter(({ shared }) => shared)),
      gates: gates.map(({ rank, sections, content: _, ...gate }) => ({
        ...gate,
        after: buildsOn(rank, gates),
        sections: this.shown(sections.filter(({ shared }) => !shared)),
      })),
    };
  }

  shown(sections: Section[]): ShownSection[] {
    return sections.flatMap(({ detail, ...section }): ShownSection[] => {
      if (detail?.kind === "repeated") return [];
      if (detail?.kind === "code") {
        const id = this.keep(detail.diffs);
        const [since, incomparable] = [detail.since, detail.incomparable?.map(escapedPath)];
        const files = isLittle(detail.diffs) ? detail.diffs.map(shownFile) : undefined;
        return [{ ...section, body: "", detail: { kind: "code", id, files, since, incomparable } }];
      }
      if (detail?.kind === "files") {
        for (const { name, oid } of detail.files) this.previews.set(name, oid);
        return [{ ...section, detail: { kind: "files", files: detail.files.map(shownPreview) } }];
      }
      // Under this key, line endings are spelled out.
      return [
        section.kind === "diff"
          ? { ...section, body: "", patch: section.body }
          : { ...section, detail },
      ];
    });
  }

  filesAsJson(id: string): string | undefined {
    const diffs = this.code.get(id);
    return diffs && spelledOutJson(diffs.map(shownFile));
  }

  preview(name: string): Promise<Buffer | undefined> {
    return this.read(this.previews.get(name));
  }

  blob(oid: string): Promise<Buffer | undefined> {
    return this.read(this.blobs.has(oid) ? oid : undefined);
  }

  /** The operation is over, and its objects are closed. */
  close(): void {
    this.objects = undefined;
  }

  private keep(diffs: readonly FileDiff[]): string {
    const edits = diffs.map(({ path, from, old, new: entry }) => [path, from, old, entry]);
    const id = shortDigest(digestOf(edits), 32);
    this.code.set(id, diffs);
    const entries = diffs.flatMap(({ old, new: entry }) => [old, entry]);
    for (const entry of entries.filter(isRegularFile)) this.blobs.add(oidOf(entry));
    return id;
  }

  private async read(oid: string | undefined): Promise<Buffer | undefined> {
    const found = oid ? await this.objects?.read(oid, LIMITS.shownBytes) : undefined;
    return found && found.size <= LIMITS.shownBytes ? found.body : undefined;
  }
}

function isLittle(diffs: readonly FileDiff[]): boolean {
  const characters = diffs.reduce((sum, { patch }) => sum + patch.length, 0);
  return diffs.length <= LITTLE_CODE.files && characters <= LITTLE_CODE.characters;
}

/** A request for scope has no rank, and builds on nothing. */
function buildsOn(rank: number, gates: ProposedGate[]): string[] {
  return rank === Infinity
    ? []
    : gates.filter((other) => other.rank < rank).map(({ gate }) => gate);
}

const shownPreview = ({ name }: { name: string }): ShownPreview => ({
  name,
  path: name.split("/").map(encodeURIComponent).join("/"),
});

/** The statement says that a generated file was folded. */
function shownFile({ signed: _, lines: __, path, from, patch, ...file }: FileDiff): ShownFile {
  return {
    ...file,
    path: escapedPath(path),
    from: from && escapedPath(from),
    patch: file.generated ? "" : patch,
  };
}
