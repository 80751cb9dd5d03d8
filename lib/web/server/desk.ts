import { createRequire } from "node:module";
import { setTimeout as pause } from "node:timers/promises";
import { isatty } from "node:tty";
import type { Router } from "router";
import { launcherPath } from "../../package.ts";
import { printAside } from "../../report/text/print.ts";
import { PASSKEY_HOST } from "../../trust/webauthn.ts";
import { Board } from "./board.ts";
import { isSecret, newSecret } from "./guard.ts";
import { type Listening, listenOnLoopback } from "./listen.ts";
import { NoteBook } from "./notes.ts";
import { routes } from "./routes.ts";
import { Sitting } from "./sitting.ts";

/** How long a command that has ended waits for the browser that it started, to tell it why. */
const BROWSER_STARTS_MS = 5000;

export interface DeskOptions {
  /** Prints the address. By default it goes to stderr. */
  announce?(address: string): void;
}

/** One server, and the decisions that lie open on it. */
export class Desk {
  readonly board = new Board();
  readonly sittings = new Map<string, Sitting>();
  /** By the change's id, for each that has been on a screen. */
  readonly noteBooks = new Map<string, NoteBook>();
  readonly secret = newSecret();
  /** Stands in for the secret on the browser's command line, which other users can read. It works once. */
  private ticket: string | undefined = newSecret();
  private listening: Listening | undefined;
  private hasInvited = false;
  private hasOpenedBrowser = false;

  private constructor(private readonly options: DeskOptions) {}

  /** `more` are routes for the page, beside those that every desk has. */
  static async open(options: DeskOptions, more?: Router[]): Promise<Desk> {
    const desk = new Desk(options);
    desk.listening = await listenOnLoopback(routes(desk, more));
    return desk;
  }

  get origin(): string {
    return `http://${PASSKEY_HOST}:${this.listening?.port}`;
  }

  get address(): string {
    return `${this.origin}/${this.secret}/`;
  }

  newSitting(): Sitting {
    const sitting = new Sitting(this);
    this.sittings.set(sitting.id, sitting);
    return sitting;
  }

  drop(sitting: Sitting): void {
    sitting.forget();
    this.sittings.delete(sitting.id);
  }

  notesOf(change: string, folder: string): NoteBook {
    const book = new NoteBook(folder, change, this.board);
    this.noteBooks.set(change, book);
    return book;
  }

  /** Calls the person, once. */
  invite(): void {
    if (this.hasInvited) return;
    this.hasInvited = true;
    const { announce = (address) => printAside(`Open ${address}`) } = this.options;
    announce(this.address);
    this.hasOpenedBrowser = isatty(1);
    if (this.hasOpenedBrowser) openBrowser(`${this.origin}/enter/${this.ticket}`);
  }

  redeem(ticket: string): boolean {
    if (!this.ticket || !isSecret(ticket, this.ticket)) return false;
    this.ticket = undefined;
    return true;
  }

  close(): void {
    this.board.close();
    const patience = pause(this.hasOpenedBrowser ? BROWSER_STARTS_MS : 0, undefined, {
      ref: false,
    });
    Promise.race([this.board.heard, patience]).then(() => this.listening?.close());
  }
}

/** The library finds a script of its own beside itself, so it cannot be bundled. */
function openBrowser(address: string): void {
  const { default: open }: typeof import("open") = createRequire(launcherPath)("open");
  // With no browser to open, the printed address serves.
  open(address).catch(() => {});
}
