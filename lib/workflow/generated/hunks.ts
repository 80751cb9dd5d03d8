// Generated from schemas/hunks.schema.json by npm run types. Do not edit.

/**
 * Each list of lines is their digests, with spaces between.
 */
export interface HunksFile {
  schema_version: 2;
  files: {
    path: string;
    landed?: true;
    /**
     * The digest of the old content's lines.
     */
    old: string;
    hunks: {
      /**
       * How many lines of the old content come before it.
       */
      at: number;
      /**
       * The lines that head its block, outermost first.
       */
      under: string;
      /**
       * How deep it stands. Absent where that cannot be told, and every heading above it counts.
       */
      depth?: number;
      /**
       * The digest of every heading above it.
       */
      within: string;
      before: string;
      removed: string;
      added: string;
      after: string;
      /**
       * The fewest lines on each side that single it out.
       */
      near?: number;
    }[];
  }[];
}
