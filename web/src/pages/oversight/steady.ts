/** Buttons that have just appeared or moved take no tap: it was aimed at what was there before. */
import { useSignal } from "@preact/signals";
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

const SETTLE_MS = 700;
const SLACK_PX = 4;

const watched = new Set<{ check: () => void; hold: () => void }>();
const checkAll = () => watched.forEach((one) => one.check());

/** For when something that covered the page goes away. */
export const holdAll = (): void => watched.forEach((one) => one.hold());

/** Whether these buttons have kept still for long enough to be pressed on purpose. */
export function useSteady(buttons: RefObject<HTMLElement>): boolean {
  const steady = useSignal(false);

  useLayoutEffect(() => {
    const element = buttons.current!;
    const page = element.closest(".page") ?? document.body;
    const measure = () => element.getBoundingClientRect().top + page.scrollTop;
    let top = measure();
    let timer: ReturnType<typeof setTimeout>;

    function hold() {
      if (element.querySelector(":focus-visible")) return; // the keyboard cannot miss
      steady.value = false;
      clearTimeout(timer);
      timer = setTimeout(() => (steady.value = true), SETTLE_MS);
    }
    function check() {
      if (Math.abs(measure() - top) <= SLACK_PX) return;
      top = measure();
      hold();
    }

    // Whatever moves the buttons changes the size of something round them, or of another card.
    const self = { check, hold };
    const observer = new ResizeObserver(checkAll);
    for (let box: Element | null = element; box; box = box.parentElement) observer.observe(box);
    watched.add(self);
    hold();
    return () => {
      watched.delete(self);
      observer.disconnect();
      clearTimeout(timer);
    };
  }, []);
  return steady.value;
}
