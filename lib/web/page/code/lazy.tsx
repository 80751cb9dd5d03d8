import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const wakers = new WeakMap<Element, () => void>();
const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) wakers.get(target)?.();
  },
  { rootMargin: "1200px 0px" },
);

interface Props {
  /** A guess, in pixels. */
  height: number;
  /** Draw it now, wherever it is. */
  now?: boolean;
  id?: string;
  children(): ComponentChildren;
}

/** Holds its place until it comes near the screen, so that a diff of any size opens at once. */
export function Lazy({ height, now, id, children }: Props) {
  const [isNear, setNear] = useState(false);
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = holder.current;
    if (!element || isNear) return undefined;
    wakers.set(element, () => setNear(true));
    observer.observe(element);
    return () => observer.unobserve(element);
  }, [isNear]);
  const isDrawn = isNear || now;
  return (
    <div ref={holder} id={id} style={isDrawn ? undefined : { height: `${height}px` }}>
      {isDrawn && children()}
    </div>
  );
}
