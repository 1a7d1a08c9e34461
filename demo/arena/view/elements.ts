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

/** After a click or a tap the button gives up the focus, so that Space and Enter stay the game's. */
export function onPress(id: string, listener: () => void, signal: AbortSignal): void {
  byId(id).addEventListener('mousedown', (event) => event.preventDefault(), { signal });
  byId(id).addEventListener('click', listener, { signal });
}
