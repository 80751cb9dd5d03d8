import { manifestPatch, textPatch } from "../../git/patches.ts";
import type { Repository } from "../../git/repository.ts";
import type { Delta } from "../../workflow/manifest.ts";
import { type Entry, isRegularFile, type Manifest, oidOf } from "../../workflow/manifest.ts";
import type { Section } from "./person.ts";
import { listed } from "./person.ts";

const MOST_READ_BYTES = 64 << 20;
/** git calls a file binary when it finds a NUL this near the start. */
const SNIFFED_BYTES = 8000;

/** A manifest's diff. One NUL makes git skip a file that still runs as code, so those files are shown too. */
export async function describePatch(
  repo: Repository,
  manifest: Manifest,
  title: string,
): Promise<Section[]> {
  const patch = await manifestPatch(repo, manifest);
  const sections: Section[] = [{ title, kind: "diff", body: patch }];
  if (!/^Binary files /m.test(patch)) return sections;

  const read = async (entry: Entry) =>
    isRegularFile(entry)
      ? repo.objects.require(oidOf(entry), MOST_READ_BYTES)
      : { size: 0, body: Buffer.alloc(0) };
  const binary: string[] = [];
  for (const { path, old, new: entry } of manifest) {
    if (!entry) continue;
    const [before, after] = await Promise.all([read(old), read(entry)]);
    const tooLarge = Math.max(before.size, after.size) > MOST_READ_BYTES;
    if (
      !tooLarge &&
      ![before, after].some(({ body }) => body.subarray(0, SNIFFED_BYTES).includes(0))
    )
      continue;

    const whole = !tooLarge && isMostlyText(after.body);
    const part = whole ? "shown as text" : "only its readable parts are shown";
    const shown = tooLarge ? "too large to show" : part;
    binary.push(`${path.replaceAll("\n", "\\n")} (${after.size} bytes; ${shown})`);
    const [was, is] = [readable(before.body), readable(after.body)];
    if (!tooLarge && was !== is)
      sections.push({
        title: `${title}, inside ${path}`,
        kind: "diff",
        body: await textPatch(repo, was, is),
      });
  }
  const warning: Section = {
    title: "Files that git calls binary",
    kind: "warning",
    body: binary.join("\n"),
  };
  return binary.length > 0 ? [warning, ...sections] : sections;
}

function isMostlyText(bytes: Buffer): boolean {
  return bytes.toString().replace(/[^\ufffd]+/g, "").length <= bytes.length / 20;
}

function readable(bytes: Buffer): string {
  return isMostlyText(bytes)
    ? bytes.toString()
    : (bytes.toString("latin1").match(/[ -~\t\n]{16,}/g) ?? []).join("\n");
}

export async function describeManifest(
  repo: Repository,
  manifest: Manifest,
  title = "Code",
): Promise<Section[]> {
  if (manifest.length === 0) return [{ title, kind: "warning", body: "No guarded file changes." }];
  const letter = ({ old, new: entry }: Delta) => {
    if (old === entry) return "=";
    if (!old) return "A";
    return entry ? "M" : "D";
  };
  return [
    ...listed(
      `${title}: ${manifest.length} ${manifest.length === 1 ? "file" : "files"}`,
      manifest.map((delta) => `${letter(delta)} ${delta.path}`),
    ),
    ...(await describePatch(repo, manifest, "Diff")),
  ];
}

export async function codeSince(
  repo: Repository,
  then: Manifest,
  now: Manifest,
): Promise<Section[]> {
  const [approved, present] = [then, now].map(
    (manifest) => new Map(manifest.map((delta) => [delta.path, delta])),
  );
  const deltas = [...new Map([...(approved ?? []), ...(present ?? [])]).values()]
    .map(({ path, old }) => ({
      path,
      old: approved?.has(path) ? (approved.get(path)?.new ?? null) : old,
      new: present?.has(path) ? (present.get(path)?.new ?? null) : old,
    }))
    .filter((delta) => delta.old !== delta.new);
  if (deltas.length === 0) return [];
  const title = "Code changed since the last approval";
  const blobs = await Promise.all(
    deltas
      .flatMap(({ old, new: entry }) => [old, entry])
      .map((entry) => !entry || repo.objects.read(oidOf(entry), 0)),
  );
  return blobs.every(Boolean)
    ? describePatch(repo, deltas, title)
    : listed(
        title,
        deltas.map(({ path }) => path),
      );
}
