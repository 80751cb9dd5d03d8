// What waits outside any change.
import { Pill } from "../../../report/formats/html/blocks.tsx";
import { listSome } from "../../../workflow/finding.ts";
import type { Lacking } from "../../../workflow/signers/missing.ts";
import { labels } from "../labels.ts";
import { linkTo } from "../route.ts";
import { LineForm } from "./line-form.tsx";

interface Props {
  offer: { key: string; paths: readonly string[]; message?: string; lacking?: Lacking[] };
}

export const Needs = ({ lacking }: { lacking?: Lacking[] }) =>
  lacking ? <p class="request">{labels.needs(lacking)}</p> : null;

const Heading = (props: { title: string; detail: string; lacking?: Lacking[] }) => (
  <div>
    <div class="name">
      <h3>{props.title}</h3>
      <Pill label={labels.human} tone="waiting" />
    </div>
    {props.detail && <p class="request">{props.detail}</p>}
    <Needs lacking={props.lacking} />
  </div>
);

export const PolicyCard = ({ offer: { key, paths, lacking } }: Props) => (
  <article class="card summary">
    <Heading title={labels.policyEdit} detail={listSome(paths)} lacking={lacking} />
    <a class="button primary" href={linkTo("decide", key)}>
      {labels.review}
    </a>
  </article>
);

export function VouchCard({ offer: { key, paths, message, lacking } }: Props) {
  if (message)
    return (
      <article class="card summary">
        <Heading title={labels.vouchWaits} detail={message} lacking={lacking} />
        <a class="button primary" href={linkTo("decide", key, message)}>
          {labels.review}
        </a>
      </article>
    );
  const open = (why: string) => location.assign(linkTo("decide", key, why));
  const form = (
    <LineForm subject={key} label={labels.vouchWhy} action={labels.review} onSend={open} />
  );
  if (paths.length === 0)
    return (
      <details class="staged">
        <summary>{labels.vouchStaged}</summary>
        {form}
      </details>
    );
  return (
    <article class="card summary">
      <Heading title={labels.uncovered} detail={listSome(paths)} />
      {form}
    </article>
  );
}
