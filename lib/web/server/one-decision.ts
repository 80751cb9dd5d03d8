// A server for one command: it calls the person only if the command asks them something, and ends with it.
import type { Proposal } from "../../ops/sign/person.ts";
import type { Assertion } from "../../trust/passkey.ts";
import { type Business, type Conducted, conduct } from "./conduct.ts";
import { Desk, type DeskOptions } from "./desk.ts";

export async function decideInPage<T extends object>(
  business: Business<T> & DeskOptions,
): Promise<Conducted<T>> {
  const desk = await Desk.open(business);
  try {
    const sitting = desk.newSitting();
    sitting.attend();
    desk.board.publish("start", { sitting: sitting.id });
    return await conduct(sitting, business);
  } finally {
    desk.close();
  }
}

/** For a person who has said yes in a terminal, and whose key is a passkey. The page shows what they accepted. */
export async function touchInPage(
  about: Pick<Business<object>, "cwd" | "command">,
  proposal: Proposal | undefined,
  challenge: Buffer,
  credential?: string,
): Promise<Assertion | undefined> {
  let assertion: Assertion | undefined;
  await decideInPage({
    ...about,
    async operation({ readAhead, authenticator }) {
      if (proposal) await readAhead?.({ ...proposal, change: undefined });
      assertion = await authenticator?.sign(challenge, credential);
      return {};
    },
  });
  return assertion;
}
