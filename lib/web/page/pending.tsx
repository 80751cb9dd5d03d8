import { labels } from "./labels.ts";

export const Failure = ({ error }: { error?: string }) =>
  error ? (
    <p class="notice bad failure" role="alert">
      {error}
    </p>
  ) : null;

/** In place of a view that has not loaded. */
export const Pending = ({ error }: { error?: string }) => (
  <div class="sheet">
    {error ? <Failure error={error} /> : <p class="pending">{labels.loading}</p>}
  </div>
);
