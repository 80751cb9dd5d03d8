// Views are named after the "#", so that a reload comes back to the same one.
import { useEffect, useState } from "preact/hooks";

export const linkTo = (...parts: string[]) => `#/${parts.map(encodeURIComponent).join("/")}`;

const partsOf = (hash: string) => hash.slice(2).split("/").map(decodeURIComponent);

export function useRoute(): string[] {
  const [parts, setParts] = useState(() => partsOf(location.hash));
  useEffect(() => {
    const follow = () => {
      // Any other fragment is a place within the view.
      if (location.hash && !location.hash.startsWith("#/")) return;
      setParts(partsOf(location.hash));
      scrollTo(0, 0);
    };
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return parts;
}
