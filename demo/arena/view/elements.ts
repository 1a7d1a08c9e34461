/** The page's elements. Whatever a player wrote goes in as text, never as markup. */

export const byId = <Kind extends HTMLElement = HTMLElement>(id: string): Kind =>
  document.getElementById(id) as Kind;

export function show(id: string, text: string): void {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function create(tag: string, ...children: (Node | string)[]): HTMLElement {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

export const isTyping = ({ target }: KeyboardEvent): boolean => target instanceof HTMLInputElement;

/** A click or a tap does not focus the button, so that Space and Enter stay the game's. */
export function keepUnfocused(id: string, signal: AbortSignal): void {
  byId(id).addEventListener('mousedown', (event) => event.preventDefault(), { signal });
}

export function onPress(id: string, listener: () => void, signal: AbortSignal): void {
  keepUnfocused(id, signal);
  byId(id).addEventListener('click', listener, { signal });
}
