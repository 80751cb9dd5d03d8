// Generated from schemas/receipt.schema.json by npm run types. Do not edit.

export interface Receipt {
  schema_version: 1;
  /**
   * The signed commit object, in base64.
   */
  commit: string;
  /**
   * An OpenPGP signature does not carry its key as an SSH signature does.
   */
  openpgp_key?: string;
}
