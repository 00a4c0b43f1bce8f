import { Icon, type IconName } from "../ui/Icon";

export interface Choice {
  label: string;
  about: string;
  icon?: IconName;
}

interface Props<T> {
  id: string;
  label: string;
  items: T[];
  chosen: number;
  onPick: (item: T) => void;
}

/** The next choice up or down, going round. From none, up is the last. */
export const stepped = (chosen: number, step: number, count: number): number =>
  ((chosen < 0 && step < 0 ? 0 : chosen) + step + count) % count;

/** The list under a text box. The box keeps the focus and handles the keys. */
export function Choices<T extends Choice>({ id, label, items, chosen, onPick }: Props<T>) {
  return (
    <ul
      class="choices"
      id={id}
      role="listbox"
      aria-label={label}
      onMouseDown={(event) => event.preventDefault()}
    >
      {items.map((item, index) => (
        <li
          key={index}
          id={`${id}-${index}`}
          role="option"
          aria-selected={index === chosen}
          onClick={() => onPick(item)}
          ref={(row) => void (index === chosen && row?.scrollIntoView({ block: "nearest" }))}
        >
          {item.icon && <Icon name={item.icon} />}
          <span>{item.label}</span>
          <small>{item.about}</small>
        </li>
      ))}
    </ul>
  );
}
