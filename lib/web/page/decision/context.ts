import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Comment } from "../../../workflow/trace/comments.ts";
import type { Screen, ShownFile } from "../../protocol.ts";

/** A screen, with all of its code. Nothing is drawn, and so nothing can be signed, before all of it is here. */
export interface WholeScreen extends Screen {
  id: string;
  sitting: string;
  code: Map<string, ShownFile[]>;
  /** Those from the last look. */
  comments: readonly Comment[];
}

export const ScreenContext = createContext<WholeScreen>(undefined as never);
export const useScreen = () => useContext(ScreenContext);

/** The gate that a comment written here is about. Undefined where none can be written. */
export const GateContext = createContext<string | undefined>(undefined);
export const useGate = () => useContext(GateContext);

export const sectionsOf = ({ shared, gates }: Screen) => [
  ...shared,
  ...gates.flatMap(({ sections }) => sections),
];
