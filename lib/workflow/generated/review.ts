// Generated from schemas/review.schema.json by npm run types. Do not edit.

export interface Review {
  $schema?: string;
  schema_version: 1;
  /**
   * The outcome, for the person who signs it.
   */
  summary: string;
  /**
   * Informative. No score outweighs an open blocking finding.
   */
  score?: number;
  /**
   * Every finding. There is no cap.
   */
  findings: ReviewFinding[];
  /**
   * A list of { id, met, by }: each requirement's verdict, true or false, and what shows it.
   */
  requirements?: unknown;
  /**
   * A list of the changed paths, in the order in which to read them.
   */
  reading_order?: unknown;
  /**
   * True or false. A workflow with screenshots needs true.
   */
  usable_on_phone?: unknown;
}
export interface ReviewFinding {
  title: string;
  blocking: boolean;
  status: "open" | "resolved";
  detail?: string;
  path?: string;
  /**
   * How it was resolved.
   */
  resolution?: string;
  /**
   * The line in path.
   */
  line?: unknown;
  /**
   * How sure the reviewer is: high, medium or low.
   */
  confidence?: unknown;
}
