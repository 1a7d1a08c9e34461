/** Stands in for `readable-stream`. Packets are never piped or paused, so events are all it takes. */
type Listener = (value?: unknown) => void;

class Duplex {
  /** simple-peer reads these when it closes, to see whether there is a stream left to end. */
  readonly _readableState = { ended: true };
  readonly _writableState = { finished: true };
  readonly #listeners = new Map<string, readonly Listener[]>();

  on(event: string, listener: Listener): void {
    this.#listeners.set(event, [...(this.#listeners.get(event) ?? []), listener]);
  }

  once(event: string, listener: Listener): void {
    const onlyOnce: Listener = (value) => {
      this.removeListener(event, onlyOnce);
      listener(value);
    };
    this.on(event, onlyOnce);
  }

  removeListener(event: string, listener: Listener): void {
    this.#listeners.set(event, this.#listeners.get(event)?.filter((it) => it !== listener) ?? []);
  }

  emit(event: string, value?: unknown): void {
    for (const listener of this.#listeners.get(event) ?? []) listener(value);
  }

  /** A text message is no packet; as an empty one it is counted with the other nonsense. */
  push(message: unknown): void {
    this.emit('data', message instanceof Uint8Array ? message : new Uint8Array(0));
  }
}

export = { Duplex };
