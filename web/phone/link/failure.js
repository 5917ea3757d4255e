/** A refusal by the host or the relay, or a fault on the way to them. */
export class Failure extends Error {
  /**
   * @param {string} code The protocol's word for it, or one of this page's.
   * @param {string} [message] A sentence for the person.
   */
  constructor(code, message = code) {
    super(message);
    this.code = code;
  }

  /** @param {unknown} thrown */
  static from(thrown) {
    if (thrown instanceof Failure) return thrown;
    return new Failure("fault", thrown instanceof Error ? thrown.message : String(thrown));
  }

  static lost() {
    return new Failure("lost", "The host is not connected. Try again once it is back.");
  }
}
