/** One thing that `doctor` looked at. What it could not observe is "unknown", never "ok". */
export interface Diagnosis {
  /** "git", "key", "checks", or an agent runtime's name. */
  area: string;
  subject: string;
  status: "ok" | "problem" | "unknown";
  /** What was observed and, for a problem, its cause. */
  detail: string;
  repair?: string;
}
