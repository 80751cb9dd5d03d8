/** Input past these is refused. Each is far above real use; docs/file-formats.md states them. */
export const LIMITS = {
  /** YAML, Markdown and signers, whose parsers are the slow ones. */
  textBytes: 512 << 10,
  jsonBytes: 4 << 20,
  /** Statements and evidence hold whole manifests. */
  recordBytes: 64 << 20,
  nesting: 64,
  yamlAliases: 100,
  problemsPerFile: 20,
};
