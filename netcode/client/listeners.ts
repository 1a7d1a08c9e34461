/** Named callbacks. One that throws is reported, and disturbs neither the others nor the netcode. */
export class Listeners {
  private readonly byName = new Map<string, Set<(...args: never[]) => void>>();

  constructor(private readonly onError: (error: unknown) => void) {}

  get isEmpty(): boolean {
    return this.byName.size === 0;
  }

  has(name: string): boolean {
    return (this.byName.get(name)?.size ?? 0) > 0;
  }

  /** Returns the way to stop listening. */
  add(name: string, listener: (...args: never[]) => void): () => void {
    const listeners = this.byName.get(name) ?? new Set();
    this.byName.set(name, listeners.add(listener));
    return () => {
      listeners.delete(listener);
    };
  }

  emit(name: string, ...args: unknown[]): void {
    for (const listener of [...(this.byName.get(name) ?? [])]) {
      try {
        listener(...(args as never[]));
      } catch (error) {
        this.onError(error);
      }
    }
  }
}
