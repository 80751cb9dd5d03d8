import { useId } from "preact/hooks";

interface Props<T extends string> {
  label: string;
  /** Each value, with its words. */
  options: Record<T, string>;
  value: T | undefined;
  onPick(value: T): void;
  disabled?: boolean;
}

/** Radio buttons, drawn as one control. */
export function Segments<T extends string>({ label, options, value, onPick, disabled }: Props<T>) {
  const name = useId();
  return (
    <fieldset class="segments" aria-label={label} disabled={disabled}>
      {(Object.keys(options) as T[]).map((option) => (
        <label key={option} data-value={option}>
          <input
            type="radio"
            name={name}
            checked={option === value}
            onChange={() => onPick(option)}
          />
          {options[option]}
        </label>
      ))}
    </fieldset>
  );
}
