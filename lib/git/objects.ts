import { createHash } from "node:crypto";
import { Undecided } from "../errors.ts";
import { hashHex } from "../workflow/digest.ts";
import type { CatFile, GitObject } from "./cat-file.ts";
import { Recent } from "./recent.ts";
import { parseTree, type Tree } from "./tree-format.ts";

const MOST_CACHED_TREES = 300;
/** Hashing in one call is quicker, but needs a copy. */
const MOST_BYTES_COPIED = 16 << 10;
/** A command reads the same few commits and artifacts again and again. */
const MOST_CACHED_OTHERS = 40;
const MOST_CACHED_BYTES = 1 << 14;

/** The object database, plus objects made in memory so that a commit can be judged before anything is written. */
export class Objects {
  readonly unwritten = new Map<string, GitObject & { isAssumed?: true }>();
  /** Guard rails and reports switch this off: loading a hash function is a tenth of their time. */
  checksIds = true;
  private readonly trees = new Recent<Promise<Tree>>(MOST_CACHED_TREES);
  private readonly others = new Recent<GitObject>(MOST_CACHED_OTHERS);
  private readonly readAhead = new Map<string, GitObject>();

  constructor(
    private readonly catFile: CatFile,
    readonly format: "sha1" | "sha256",
  ) {}

  /** The id that stands for no object. */
  get noObject(): string {
    return "0".repeat(this.format === "sha1" ? 40 : 64);
  }

  /** Takes objects that were read before anyone asked. Their ids are checked when somebody does. */
  expect(objects: readonly (GitObject | undefined)[]): void {
    for (const object of objects)
      if (object && object.body.length === object.size) this.readAhead.set(object.oid, object);
  }

  /** Takes any name that git knows. A body past `mostBytes` is left out. */
  read(name: string, mostBytes?: number): Promise<GitObject | undefined> {
    const object = this.unwritten.get(name) ?? this.others.peek(name);
    if (!object)
      return this.fromGit(name, mostBytes).then(
        (found) => found && this.kept(this.verified(found)),
      );
    return Promise.resolve(
      object.size > (mostBytes ?? object.size) ? { ...object, body: Buffer.alloc(0) } : object,
    );
  }

  async require(name: string, mostBytes?: number): Promise<GitObject> {
    const object = await this.read(name, mostBytes);
    if (object) return object;
    throw new Undecided(
      `Object ${name} is missing from this clone. Fetch the full history: git fetch --unshallow`,
    );
  }

  async commitId(name: string): Promise<string | undefined> {
    return (await this.read(`${name}^{commit}`, 0))?.oid;
  }

  /** The tree with this id, or the tree of the commit with this id. */
  tree(oid: string | undefined): Promise<Tree> {
    if (!oid) return Promise.resolve(new Map());
    return this.trees.get(oid, async () => {
      const { type, body } = await this.require(oid);
      return type === "commit"
        ? this.tree(body.toString("latin1", 5, 5 + oid.length))
        : parseTree(body, oid);
    });
  }

  add(type: "blob" | "tree" | "commit", content: Buffer | string): string {
    const body = Buffer.from(content);
    const oid = this.idOf(type, body);
    const known = this.unwritten.get(oid);
    if (!known || known.isAssumed) this.unwritten.set(oid, { oid, type, size: body.length, body });
    return oid;
  }

  /** Lets a file that git hashed, but did not store, be read by its id. Its bytes are unfiltered, so it is never stored. */
  assume(oid: string, body: Buffer): void {
    if (!this.unwritten.has(oid))
      this.unwritten.set(oid, { oid, type: "blob", size: body.length, body, isAssumed: true });
  }

  close(): void {
    this.catFile.close();
  }

  idOf(type: string, body: Buffer): string {
    const header = `${type} ${body.length}\0`;
    if (body.length > MOST_BYTES_COPIED)
      return createHash(this.format).update(header).update(body).digest("hex");
    return hashHex(this.format, Buffer.concat([Buffer.from(header), body]));
  }

  private fromGit(name: string, mostBytes: number | undefined): Promise<GitObject | undefined> {
    const ahead = mostBytes === undefined && this.readAhead.get(name);
    if (ahead) return Promise.resolve(ahead);
    return this.catFile.read(name, mostBytes, this.checksIds ? this.format : undefined);
  }

  private kept(object: GitObject): GitObject {
    const { oid, type, size, body } = object;
    const isWorthIt = type !== "tree" && size <= MOST_CACHED_BYTES && body.length === size;
    return isWorthIt ? this.others.get(oid, () => object) : object;
  }

  /** git serves whatever lies under an id. A signature names the id, so the screen must show what that id stands for. */
  private verified(object: GitObject): GitObject {
    if (!this.checksIds) return object;
    if ((object.idOfSkipped ?? this.idOf(object.type, object.body)) !== object.oid)
      throw new Undecided(
        `Object ${object.oid} holds other content than its id names. Check git fsck.`,
      );
    return object;
  }
}
