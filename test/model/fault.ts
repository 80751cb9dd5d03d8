/** A broken promise. A run counts them by kind. */
export class Fault extends Error {
  constructor(
    public kind,
    detail = "",
  ) {
    super(detail);
  }
}
