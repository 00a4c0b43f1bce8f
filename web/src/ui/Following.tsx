import type { ComponentChild } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  label: string;
  class: string;
  /** When this changes, it goes to the end even if the reader had scrolled up. */
  restart?: unknown;
  /** One element, which stays while its contents grow. */
  children: ComponentChild;
}

/** A region that keeps to its newest words, unless the reader has scrolled up. */
export function Following({ label, restart, children, ...props }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const lastTop = useRef(0);

  useLayoutEffect(() => {
    const element = box.current!;
    const sizes = new ResizeObserver(
      () => following.current && element.scrollTo(0, element.scrollHeight),
    );

    following.current = true;
    sizes.observe(element);
    sizes.observe(element.firstElementChild!);
    return () => sizes.disconnect();
  }, [restart]);

  return (
    <div
      class={props.class}
      ref={box}
      role="region"
      aria-label={label}
      tabIndex={0}
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        if (scrollHeight - scrollTop - clientHeight < 40) following.current = true;
        else if (scrollTop < lastTop.current) following.current = false;
        lastTop.current = scrollTop;
      }}
    >
      {children}
    </div>
  );
}
