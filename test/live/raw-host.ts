/** A host that speaks to its relay by hand, from the description in docs/protocol.md. */
import { expect } from 'vitest';
import { opening, raw, soon, welcome } from './party.js';

const ACK_BYTES = 8192;

/** What a host tells its relay of these seats. */
export const status = (seats, fields) => ({
  players: seats.length,
  seats,
  reclaimable: [],
  voters: [],
  isLocked: false,
  published: {},
  ...fields,
});

function inbox() {
  let heard = 0;
  const box = { signals: [], packets: [] };
  box.next = async () => {
    await expect
      .poll(() => box.signals.length, { timeout: 6000, interval: 5 })
      .toBeGreaterThan(heard);
    return box.signals[heard++];
  };
  return box;
}

/** `control` has the relay's own signals. `admit` takes the next guest as far as the welcome. */
export async function rawHost(url, fields, options) {
  const { socket, say } = await raw(url, undefined, options);
  const control = Object.assign(inbox(), { socket, say });
  const streams = new Map();
  const arrivals = inbox();

  function streamOf(id) {
    const head = Buffer.alloc(4);
    head.writeUInt32BE(id);
    if (!streams.has(id)) {
      const send = (bytes) => socket.send(Buffer.concat([head, bytes]));
      const tell = (signal) => socket.send(`${id} ${JSON.stringify(signal)}`);
      streams.set(id, Object.assign(inbox(), { send, say: tell, isOpen: true, owedBytes: 0 }));
    }
    return streams.get(id);
  }

  socket.removeAllListeners('message').on('message', (data, isBinary) => {
    const [, id, mark, json] = isBinary
      ? ['', data.readUInt32BE(), ' ']
      : (/^(\d+)([ +.])(.*)$/s.exec(data) ?? []);
    if (id === undefined) {
      const signal = JSON.parse(data);
      if (signal.type === 'guest') arrivals.signals.push(signal);
      if (signal.type !== 'ping' || it.hearsPings) control.signals.push(signal);
      return;
    }
    const stream = streamOf(Number(id));
    if (mark === '.') stream.isOpen = false;
    if (mark !== ' ') return;
    if (isBinary) stream.packets.push(data.subarray(4));
    else stream.signals.push(JSON.parse(json));
    for (stream.owedBytes += data.length; it.acks && stream.owedBytes >= ACK_BYTES; ) {
      stream.owedBytes -= ACK_BYTES;
      socket.send(`${id}+`);
    }
  });

  const it = {
    control,
    acks: true,
    hearsPings: false,
    checkpoints: streamOf(0),
    /** Resolves once the relay has it. */
    async report(...reported) {
      const before = control.signals.length;
      it.hearsPings = true;
      say({ type: 'ping', status: status(...reported) });
      await soon(() => control.signals.slice(before).map(({ type }) => type)).toContain('ping');
      it.hearsPings = false;
    },
    /** One record, of key 0 and two bytes, which no game can open. */
    saveNonsense() {
      it.checkpoints.send(Buffer.from([0, 0, 2, 1, 1]));
      it.checkpoints.say({ type: 'checkpoint' });
    },
    async admit(...welcomed) {
      const { stream, seat } = await arrivals.next();
      const line = Object.assign(streamOf(stream), { seat });
      line.hello = await line.next();
      line.say(welcome(...welcomed));
      return line;
    },
  };
  say(opening('host', { isPublic: false, maxPlayers: 4, ...fields }));
  const answer = await control.next();
  const heartbeat = setInterval(() => it.isSilent || say({ type: 'ping' }), 400);
  socket.on('close', () => clearInterval(heartbeat));
  return Object.assign(it, { answer, room: answer.room, token: answer.token });
}
