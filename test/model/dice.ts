import { createHash } from "node:crypto";

/** Every choice that a history makes. One seed always gives the same ones. */
export class Dice {
  throws = 0;

  constructor(public seed) {}

  below(limit) {
    const bytes = createHash("sha256")
      .update(`${this.seed}:${this.throws++}`)
      .digest();
    return bytes.readUInt32BE() % limit;
  }

  oneIn(count) {
    return this.below(count) === 0;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  /** Picks a key of `{ often: 3, seldom: 1 }`. */
  weighted(weights) {
    return this.pick(Object.entries(weights).flatMap(([key, weight]) => Array(weight).fill(key)));
  }
}
