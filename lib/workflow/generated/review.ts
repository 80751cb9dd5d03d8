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
}
