/** Makes and fills elements. Text only ever goes in as text. */

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Readonly<Record<string, string | number>>,
  ...children: readonly (Node | string | undefined)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children.filter((child) => child !== undefined));
  return made;
}

/** Nothing, if there is no text. */
export function optional(
  tag: keyof HTMLElementTagNameMap,
  className: string,
  text: string | undefined,
): HTMLElement | undefined {
  return text === undefined ? undefined : element(tag, { class: className }, text);
}

export function setText(target: Element, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}
