// Reads what the page sends. Anything of another shape is bad usage.
import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { UsageError } from "../../errors.ts";
import { fieldsOf } from "../../workflow/trace/requirements.ts";
import type { NotesEdit, Reply } from "../protocol.ts";

export async function bodyOf(request: IncomingMessage): Promise<Record<string, unknown>> {
  return fieldsOf(await json(request).catch(() => unexpected("JSON")));
}

function unexpected(what: string): never {
  throw new UsageError(`Expected ${what}.`);
}

export const text = (value: unknown) => (typeof value === "string" ? value : unexpected("text"));

export const words = (value: unknown) => text(value).trim() || unexpected("some words");

function list<T>(value: unknown, item: (inner: unknown) => T): T[] {
  return Array.isArray(value) ? value.map(item) : unexpected("a list");
}

function optional<T>(value: unknown, read: (inner: unknown) => T): T | undefined {
  return value === undefined ? undefined : read(value);
}

function record<T>(value: unknown, read: (inner: unknown) => T): Record<string, T> {
  return Object.fromEntries(
    Object.entries(fieldsOf(value)).map(([key, inner]) => [key, read(inner)]),
  );
}

export function replyIn(body: Record<string, unknown>): Reply {
  const decision = (value: unknown) => {
    const { gate, choice } = fieldsOf(value);
    return { gate: text(gate), choice: optional(choice, text) };
  };
  const rejection = (value: unknown) => {
    const { gates, comments } = fieldsOf(value);
    return { gates: list(gates, text), comments: list(comments, words) };
  };
  return {
    accepted: optional(body.accepted, (value) => list(value, decision)),
    rejection: optional(body.rejection, rejection),
    confirmed: body.confirmed === true,
    passkey: optional(body.passkey, (value) => record(value, text)),
  };
}

export function notesEditIn(body: Record<string, unknown>): NotesEdit {
  return record(body, (note) => {
    if (note === null || typeof note === "string") return note;
    const { gate, about, quoted, text: written, from } = fieldsOf(note);
    return {
      gate: text(gate),
      about: text(about),
      quoted: optional(quoted, text),
      text: text(written),
      from: optional(from, text),
    };
  });
}
