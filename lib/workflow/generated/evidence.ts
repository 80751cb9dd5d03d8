// Generated from schemas/evidence.schema.json by npm run types. Do not edit.

export interface EvidenceFile {
  schema_version: 1;
  /**
   * The change's name and eight random hex digits.
   */
  change: string;
  at: string;
  commit: string;
  basis: string;
  /**
   * Whether every task and approved check was run.
   */
  complete: boolean;
  /**
   * The tasks that it ran, each with the files that it should have produced and did not.
   */
  tasks: {
    id: string;
    missing?: string[];
  }[];
  runs: Run[];
  /**
   * Each path's mode and blob before and after; null where it does not exist.
   */
  manifest: {
    path: string;
    old: string | null;
    new: string | null;
  }[];
}
export interface Run {
  run: string;
  cwd?: string;
  exit_code: number;
  timed_out?: boolean;
  duration_ms: number;
  output_tail: string;
}
