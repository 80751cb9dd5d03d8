/** Input past these is refused. Each is far above real use; docs/file-formats.md states them. */
export const LIMITS = {
  /** Markdown and signers. */
  textBytes: 512 << 10,
  /** Its parser can take a kilobyte of memory for each byte. */
  yamlBytes: 128 << 10,
  jsonBytes: 4 << 20,
  /** Statements and evidence hold whole manifests. */
  recordBytes: 64 << 20,
  /** A larger file is signed whole, and not shown. */
  shownBytes: 8 << 20,
  /** A JSON file may hold one value for this many bytes of its size limit. */
  bytesPerJsonValue: 32,
  nesting: 64,
  yamlAliases: 100,
  todoItems: 5000,
  tableCells: 50_000,
  /** In one file. Tasks that can run together are compared pattern by pattern. */
  patterns: 10_000,
  wildcardPatterns: 2000,
  /** Of processor time, to read one file. */
  parseSeconds: 3,
  problemsPerFile: 20,
};

export const TOO_DEEP = `it nests deeper than the limit of ${LIMITS.nesting} levels`;
