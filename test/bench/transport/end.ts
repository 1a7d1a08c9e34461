/** One end of a cell, in Node or in the page. It sends numbered packets, and notes every time. */
export class End {
  /** Both by the packet's number. */
  madeAtMs = [];
  arrivedAtMs = [];
  lateMs = [];

  constructor(clock) {
    this.clock = clock;
  }

  receive = (data) => {
    const [b0, b1, b2] = ArrayBuffer.isView(data) ? data : new Uint8Array(data);
    this.arrivedAtMs[b0 | (b1 << 8) | (b2 << 16)] ??= this.clock();
  };

  /** No two are alike, so that coding one against the last saves little. */
  make(size) {
    const index = this.madeAtMs.push(this.clock()) - 1;
    const bytes = new Uint8Array(size).fill(index * 37);
    bytes.set([index, index >> 8, index >> 16]);
    return bytes;
  }

  /** The phase is random, so that cells side by side do not all send at once. */
  async stream(send, { hz, bytes }, { fromMs, untilMs }) {
    for (let dueMs = fromMs + (Math.random() * 1000) / hz; dueMs < untilMs; dueMs += 1000 / hz) {
      await new Promise((resolve) => setTimeout(resolve, dueMs - this.clock()));
      this.lateMs.push(this.clock() - dueMs);
      send(this.make(bytes));
    }
  }

  get log() {
    const { madeAtMs, lateMs } = this;
    return { madeAtMs, lateMs, arrivedAtMs: Array.from(this.arrivedAtMs, (ms) => ms ?? null) };
  }
}
