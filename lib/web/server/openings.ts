// The inbox's sittings: one for each offer that has been opened, or read ahead.
import { errorMessage, UsageError } from "../../errors.ts";
import type { RemoteInbox } from "../../ops/remote/remote-inbox.ts";
import { whatChanged } from "../../ops/work/what-changed.ts";
import { printError } from "../../report/text/print.ts";
import { RESULT } from "../../workflow/definition.ts";
import { found } from "./answers.ts";
import { conduct } from "./conduct.ts";
import type { Desk } from "./desk.ts";
import type { Offer, Reading } from "./home.ts";
import type { Sitting } from "./sitting.ts";

interface Opening {
  sitting: Sitting;
  /** As it was when the sitting began. */
  offer: Offer;
}

const isResult = ({ waiting }: Offer) => waiting.kind === "gates" && waiting.gates.includes(RESULT);

export class Openings {
  private offers = new Map<string, Offer>();
  private readonly openings = new Map<string, Opening>();

  constructor(
    private readonly desk: Desk,
    private readonly remote?: RemoteInbox,
  ) {}

  update(reading: Reading): void {
    const earlier = this.offers;
    const offers = reading.places.flatMap((place) => place.offers);
    this.offers = new Map(offers.map((offer) => [offer.waiting.key, offer]));
    for (const opening of this.openings.values()) this.endIfOutdated(opening, reading);

    // A result's diff takes a while, so it is read before the person comes. Nothing runs until they do.
    for (const offer of offers.filter(isResult)) {
      const { key } = offer.waiting;
      const sitting = this.openings.get(key)?.sitting;
      const isInUse = sitting?.isAttended && !sitting.isOver;
      if (!isInUse && earlier.get(key)?.head !== offer.head) this.begin(offer);
    }
  }

  /** A second tab joins the sitting that is open, if it would be shown the same. */
  open(key: string, message: string): Sitting {
    const [earlier, present] = [this.openings.get(key), this.offers.get(key)];
    const isSame = present?.head !== undefined && present.head === earlier?.offer.head;
    const mayJoin = earlier && !earlier.sitting.isOver && (isSame || earlier.sitting.decision);
    const sitting = mayJoin ? earlier.sitting : this.begin(found(present), message);
    sitting.attend();
    return sitting;
  }

  private begin(offer: Offer, message = ""): Sitting {
    const { key, kind } = offer.waiting;
    if (kind === "vouch" && !message.trim()) throw new UsageError("Say what this code is.");
    this.openings.get(key)?.sitting.end({ kind: "left" });
    this.dropEnded();
    const sitting = this.desk.newSitting();
    this.openings.set(key, { sitting, offer });
    conduct(sitting, { ...offer.business(message), remote: this.remote }).catch((error) =>
      printError(errorMessage(error)),
    );
    return sitting;
  }

  /** Once the person has answered, the signing sequence sees to this. */
  private endIfOutdated({ sitting, offer }: Opening, reading: Reading): void {
    if (sitting.decision) return;
    const present = this.offers.get(offer.waiting.key);
    const contents = present?.contents ?? offer.contentsIn?.(reading) ?? offer.contents;
    const names = whatChanged(offer.contents, contents);
    if (!present || names.length > 0)
      sitting.end({ kind: "outdated", names, stillWaits: present !== undefined });
  }

  private dropEnded(): void {
    for (const [key, { sitting }] of this.openings) {
      if (!sitting.isOver) continue;
      this.desk.drop(sitting);
      this.openings.delete(key);
    }
  }
}
