// Generated from schemas/design-spec.schema.json by npm run types. Do not edit.

export interface Spec {
  $schema?: string;
  schema_version: 1;
  /**
   * What the user asked for, in their own words.
   */
  request?: string;
  /**
   * One entry for each category of the workflow. Each is approved on its own.
   */
  decisions?: {
    [k: string]: {
      /**
       * What was decided: text, or any JSON value. Empty until it is. A list of { id, text, example } is traced as requirements.
       */
      selected?: unknown;
      /**
       * The user's words, or the file, that it rests on.
       */
      source?: string;
      /**
       * What else was considered.
       */
      alternatives?: unknown[];
    };
  };
  /**
   * @maxItems 1000
   */
  questions?: Question[];
}
export interface Question {
  id: string;
  question: string;
  /**
   * Defaults to medium.
   */
  impact?: "high" | "medium" | "low";
  /**
   * Whether work must wait for the answer. Defaults to true.
   */
  blocking?: boolean;
  /**
   * The text that raised it.
   */
  source?: string;
  /**
   * What depends on the answer.
   */
  why?: string;
  /**
   * What happens with no answer. It invents nothing.
   */
  fallback?: string;
  options?: string[];
  /**
   * Text: the answer that the agent would choose, and why.
   */
  recommended?: unknown;
  /**
   * The user's reply. A question stays open until this is set.
   */
  answer?: string;
}
