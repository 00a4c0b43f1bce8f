import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { may, type Need } from "../core/rights";
import { Icon, type IconName } from "./Icon";
import { toastError } from "./toast";

interface Props {
  children?: ComponentChildren;
  kind?: "plain" | "primary" | "danger" | "quiet";
  icon?: IconName;
  /** The name of a button that shows only its icon. */
  label?: string;
  /** Makes it a link. */
  href?: string;
  /** Without this right it is not shown. */
  needs?: Need;
  submit?: boolean;
  disabled?: boolean;
  pressed?: boolean;
  /** If this returns a promise, the button is busy until it settles and a failure is shown. */
  onClick?: () => unknown;
}

export function Button({ children, kind = "plain", icon, label, href, ...props }: Props) {
  const busy = useSignal(false);
  const shared = {
    class: `button ${kind}${children ? "" : " bare"}`,
    "aria-label": label,
    title: label,
  };
  const inside = [icon && <Icon name={icon} />, children];

  async function act() {
    if (busy.value) return;
    const work = props.onClick?.();
    if (!(work instanceof Promise)) return;
    busy.value = true;
    await work.catch(toastError);
    busy.value = false;
  }

  if (!may(props.needs)) return null;
  if (href)
    return (
      <a {...shared} href={href}>
        {inside}
      </a>
    );
  return (
    <button
      {...shared}
      type={props.submit ? "submit" : "button"}
      disabled={props.disabled}
      aria-pressed={props.pressed}
      aria-busy={busy.value}
      onClick={act}
    >
      {inside}
    </button>
  );
}
