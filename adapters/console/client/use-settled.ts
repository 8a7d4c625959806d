import type { RefObject } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

/** Longer than a double tap, and than it takes to notice that something has moved and hold back a click. */
const SETTLING_MS = 800;
const LOOK_EVERY_MS = 50;

export interface Settled {
  /** For drawing. */
  isSettled: boolean;
  /** For acting. It looks again, since the page may have moved after the last look. */
  check(): boolean;
}

/**
 * Whether `content` has been in view and fully loaded, with its `controls` in one place, long enough that a click on
 * them is meant for it. The person's own scrolling is no movement, so the place is measured in the page. A page that
 * gets shorter can scroll by itself, so that counts.
 */
export function useSettled(content: RefObject<HTMLElement | null>, controls: RefObject<HTMLElement | null>): Settled {
  const [isSettled, setSettled] = useState(false);
  const last = useRef({ place: "", since: 0, height: 0, scrolled: 0 });

  function check(): boolean {
    const [box, anchor] = [content.current?.getBoundingClientRect(), controls.current?.getBoundingClientRect()];
    const isInView = !document.hidden && box !== undefined && box.bottom > 0 && box.top < innerHeight;
    const isShown = anchor !== undefined && isInView && !content.current?.querySelector(".loading");
    // A dialog stays where it is when the page scrolls.
    const scrolled = content.current?.closest("dialog") ? 0 : scrollY;
    const place = isShown ? `${Math.round(anchor.left + scrollX)} ${Math.round(anchor.top + scrolled)}` : "";
    const height = document.documentElement.scrollHeight;
    const before = last.current;
    const hasMoved = place !== before.place || (height < before.height && scrolled !== before.scrolled);
    const since = hasMoved || !isShown ? performance.now() : before.since;
    last.current = { place, since, height, scrolled };
    const hasSettled = performance.now() - since >= SETTLING_MS;
    setSettled(hasSettled);
    return hasSettled;
  }

  useEffect(() => {
    const timer = setInterval(check, LOOK_EVERY_MS);
    return () => clearInterval(timer);
  }, []);
  return { isSettled, check };
}
