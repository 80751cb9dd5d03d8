// Generated from schemas/request.schema.json by npm run types. Do not edit.

export interface ScopeRequest {
  schema_version: 1;
  /**
   * The paths to add.
   *
   * @minItems 1
   * @maxItems 5000
   */
  paths: string[];
  reason: string;
}
