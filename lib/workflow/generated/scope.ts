// Generated from schemas/scope.schema.json by npm run types. Do not edit.

/**
 * A shell command, or a command with its settings.
 */
export type Check =
  | string
  | {
      /**
       * The shell command.
       */
      run: string;
      /**
       * The folder to run it in, from the top of the repository.
       */
      cwd?: string;
      /**
       * It applies only to a change that touches one of these.
       *
       * @maxItems 5000
       */
      paths?: string[];
      /**
       * In seconds.
       */
      timeout?: number;
    };

export interface Scope {
  schema_version?: 1;
  title?: string;
  /**
   * The paths that the change may write.
   *
   * @maxItems 5000
   */
  scope?: string[];
  /**
   * Commands that must pass, besides the policy's.
   *
   * @maxItems 500
   */
  checks?: Check[];
  description?: string;
}
