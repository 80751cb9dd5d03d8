// Generated from schemas/plan.schema.json by npm run types. Do not edit.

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

export interface Plan {
  $schema?: string;
  schema_version: 1;
  /**
   * Written by git-skill advance. Delete it after bringing the plan up to date with a changed spec or TODO.
   */
  bound_to?: {
    [k: string]: string;
  };
  /**
   * One entry for each layer that the policy lists.
   */
  layers?: {
    [k: string]: {
      touched: boolean;
      /**
       * How it is touched, or why it is not.
       */
      note: string;
    };
  };
  /**
   * @maxItems 5000
   */
  tasks: Task[];
}
export interface Task {
  id: string;
  title?: string;
  /**
   * The TODO items that it covers, counted from 1 in document order.
   */
  todo?: number[];
  depends_on?: string[];
  /**
   * The files that it writes.
   *
   * @maxItems 5000
   */
  files?: string[];
  /**
   * Files that must exist when it is done.
   *
   * @maxItems 5000
   */
  produces?: string[];
  acceptance?: string[];
  /**
   * Commands that prove it.
   *
   * @maxItems 500
   */
  verification?: Check[];
  /**
   * A list of the names and signatures that it gives to other tasks, or takes from them.
   */
  interfaces?: unknown;
}
