import { Facts } from "../../../report/formats/html/blocks.tsx";
import type { Question } from "../../../workflow/artifacts.ts";
import { post, useAction } from "../api.ts";
import { labels } from "../labels.ts";
import { Failure } from "../pending.tsx";
import { LineForm } from "./line-form.tsx";

export function QuestionForm({
  place,
  change,
  asked,
}: {
  place: string;
  change: string;
  asked: Question;
}) {
  const { id, question, blocking, options = [] } = asked;
  const { act, isBusy, error } = useAction();
  const answer = (text: string) =>
    act(() => post(`places/${place}/answer`, { change, id, question, text }));
  const facts = (["why", "source", "recommended", "fallback"] as const).flatMap((field) => {
    const value = asked[field];
    return typeof value === "string" && value ? { label: labels[field], values: [value] } : [];
  });
  return (
    <section class="question">
      <p class="eyebrow">{blocking === false ? labels.optionalQuestion : labels.question}</p>
      <h4 dir="auto">{question}</h4>
      <Facts facts={facts} />
      <div class="options">
        {options.map((option) => (
          <button type="button" disabled={isBusy} onClick={() => answer(option)}>
            {option}
          </button>
        ))}
      </div>
      <LineForm
        subject={`${change} ${id}`}
        label={labels.ownAnswer}
        action={labels.answer}
        onSend={answer}
      />
      <Failure error={error} />
    </section>
  );
}
