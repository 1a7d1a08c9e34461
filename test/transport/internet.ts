import { Acceptor, Dialer, SimulatedLink } from 'tautline/transport';

const ONE_WAY_MS = 30;
const FINGERPRINT = Array(32).fill('AB').join(':');

export const description = (extraLines = []) =>
  [
    'v=0',
    'c=IN IP4 203.0.113.9',
    'a=ice-ufrag:abcd',
    `a=ice-pwd:${'p'.repeat(24)}`,
    `a=fingerprint:sha-256 ${FINGERPRINT}`,
    'a=setup:actpass',
    'a=mid:0',
    ...extraLines,
    '',
  ].join('\r\n');

/** A dialer and an acceptor on virtual time, with sockets and channels that a test can break. */
export function internet({ dial = {}, accept = {}, offer = description(), loss = 0 } = {}) {
  let now = 0;
  let events = [];
  const sockets = [];
  const channels = [];
  const later = (ms, run) => events.push({ at: now + ms, run });
  const net = { tcp: true, udp: true, sockets, channels, offersSeen: [], answersSeen: [] };

  /** Ordered and lossless: what is sent while TCP is down waits, as a retransmission would. */
  function openSocket() {
    const path = { dead: false, queue: [] };
    const end = (other) => {
      const self = {
        kind: 'websocket',
        send: (packet) => post(other, (to) => to.onPacket?.(packet, now)),
        sendText: (text) => post(other, (to) => to.onText?.(text, now)),
        close() {
          self.closed = true;
          post(other, (to) => to.onClose?.('the WebSocket closed', now));
        },
      };
      return self;
    };
    const post = (side, run) =>
      path.queue.push({ at: now + ONE_WAY_MS, run: () => path[side].closed || run(path[side]) });
    path.client = end('server');
    path.server = end('client');
    post('server', (to) => {
      acceptor.accept(
        to,
        { answerChannel, candidatesOf: () => [{ address: '192.0.2.1', port: 4000 }] },
        now,
      );
      post('client', (client) => client.onOpen?.(now));
    });
    sockets.push(path);
    return path.client;
  }

  function offerChannel() {
    const link = new SimulatedLink(() => now, {
      seed: channels.length,
      rttMs: 2 * ONE_WAY_MS,
      loss,
    });
    const path = { dead: false, link };
    channels.push(path);
    later(1, () => link.client.onDescription(offer));
    link.client.acceptDescription = (sdp) => {
      net.answersSeen.push(sdp);
      if (net.udp)
        for (const side of [link.client, link.server]) later(240, () => side.onOpen(now));
    };
    return link.client;
  }

  function answerChannel() {
    const { server } = channels.at(-1).link;
    server.acceptDescription = (sdp) => {
      net.offersSeen.push(sdp);
      later(1, () =>
        server.onDescription(description(['a=candidate:1 1 UDP 1 10.0.0.1 9 typ host'])),
      );
    };
    return server;
  }

  let tokens = 0;
  const acceptor = new Acceptor(() => `token ${tokens++}`, {
    definition: 'a',
    onConnection(connection) {
      net.server = connection;
    },
    ...accept,
  });
  const dialer = new Dialer(
    { openSocket, openChannel: offerChannel },
    { url: 'ws://server', definition: 'a', ...dial },
    {
      onConnect: (connection, { reply }) => Object.assign(net, { client: connection, reply }),
      onFail: (error) => Object.assign(net, { error, failedAt: now }),
    },
  );

  function run(ms, everyStep = () => {}) {
    for (const end = now + ms; now < end; ) {
      now += 10;
      const due = events.filter(({ at }) => at <= now);
      events = events.filter(({ at }) => at > now);
      for (const event of due) event.run();
      for (const { dead, queue } of sockets) {
        while (net.tcp && !dead && queue[0]?.at <= now) queue.shift().run();
      }
      for (const { dead, link } of channels) {
        if (dead || !net.udp) link.blackout(11);
        link.deliver();
      }
      everyStep(now);
      dialer.update(now);
      acceptor.update(now);
    }
  }
  return Object.assign(net, { run, acceptor, openSocket, now: () => now });
}
