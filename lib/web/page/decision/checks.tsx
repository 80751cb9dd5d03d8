import { Pill } from "../../../report/formats/html/blocks.tsx";
import type { CheckState } from "../../protocol.ts";
import { labels } from "../labels.ts";

const TONES = { running: "waiting", passed: "good", failed: "bad" } as const;

/** A trial's failure is an answer, not a fault. */
const isTrial = ({ purpose }: CheckState) => purpose !== undefined && purpose !== "setup";

/** One line about the check that matters most, which opens to them all. */
export function Checks({ checks }: { checks: CheckState[] }) {
  // A check that failed in the sandbox may have run again outside it.
  const own = checks.filter((check) => !isTrial(check));
  const latest = [...new Map(own.map((check) => [check.command, check])).values()];
  const shown =
    checks.find(({ status }) => status === "running") ??
    latest.find(({ status }) => status === "failed") ??
    latest.at(-1);
  if (!shown) return null;
  return (
    <details class="checks">
      <summary>
        {labels.checks} <CheckLine check={shown} />
        {shown.status === "running" && <span class="aside latest">{shown.output}</span>}
      </summary>
      <ul>
        {checks.map((check) => (
          <li>
            <CheckLine check={check} />
            {check.output && <pre>{check.output}</pre>}
          </li>
        ))}
      </ul>
    </details>
  );
}

function CheckLine({ check }: { check: CheckState }) {
  const { command, purpose, status, seconds } = check;
  const asides = [purpose, seconds !== undefined && `${seconds.toFixed(1)} s`];
  return (
    <>
      <Pill label={labels.check[status]} tone={isTrial(check) ? "plain" : TONES[status]} />{" "}
      <code>{command}</code> <span class="aside">{asides.filter(Boolean).join(", ")}</span>
    </>
  );
}
