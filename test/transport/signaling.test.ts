import fc from 'fast-check';
import { ConnectionError } from 'tautline/transport';
import { describe, expect, test } from 'vitest';
import { description, internet } from './internet.js';
import { stamped, stampOf } from './pair.js';

/** Connected, with numbered inputs and messages flowing up and messages flowing down. */
function playing(options) {
  const net = internet(options);
  net.run(200);
  const got = { inputs: [], up: [], down: [] };
  let sent = 0;
  let longestGapMs = 0;
  let lastInputAt = net.now();
  net.server.onInput = (bytes, _, now) => {
    got.inputs.push(stampOf(bytes));
    longestGapMs = Math.max(longestGapMs, now - lastInputAt);
    lastInputAt = now;
  };
  net.server.onMessage = (bytes) => got.up.push(stampOf(bytes));
  net.client.onMessage = (bytes) => got.down.push(stampOf(bytes));
  const play = (ms) =>
    net.run(ms, (now) => {
      if (now % 20 !== 0) return;
      net.client.sendInput(stamped(sent));
      for (const side of [net.client, net.server]) {
        side.sendMessage(stamped(sent));
        side.send(now);
      }
      sent++;
    });
  const expectNothingLost = () => {
    net.run(3000);
    const all = Array.from({ length: sent }, (_, i) => i);
    expect(got).toEqual({ inputs: all, up: all, down: all });
  };
  const links = () => [net.client.stats.link, net.server.stats.link];
  return { net, play, expectNothingLost, links, longestGapMs: () => longestGapMs };
}

const ON_CHANNEL = ['datachannel', 'datachannel'];
const ON_SOCKET = ['websocket', 'websocket'];

describe('a connection outlives its links', () => {
  test('it starts on the WebSocket and moves to the DataChannel without a pause', () => {
    const { net, play, links, expectNothingLost, longestGapMs } = playing();
    play(100);
    expect(links()).toEqual(ON_SOCKET);
    expect(net.client.stats.fallback.code).toBe('opening');
    play(1000);
    expect(links()).toEqual(ON_CHANNEL);
    expect(net.client.stats.fallback).toBeUndefined();
    expect(longestGapMs()).toBeLessThanOrEqual(50);
    expectNothingLost();
  });

  test('with UDP blocked it stays, says why, and moves when the block is lifted', () => {
    const { net, play, links, expectNothingLost } = playing();
    net.udp = false;
    play(5000);
    expect(links()).toEqual(ON_SOCKET);
    expect(net.client.stats.fallback).toEqual({
      code: 'udp-blocked',
      message: expect.stringContaining('firewall'),
    });
    net.udp = true;
    play(10_000);
    expect(links()).toEqual(ON_CHANNEL);
    expectNothingLost();
  });

  test('a channel that stays open but delivers nothing is left at once, then replaced', () => {
    const { net, play, links, expectNothingLost, longestGapMs } = playing();
    play(2000);
    net.channels[0].dead = true;
    play(1500);
    expect(links()).toEqual(ON_SOCKET);
    expect(net.client.stats.fallback.code).toBe('channel-lost');
    play(5000);
    expect(links()).toEqual(ON_CHANNEL);
    expect(net.channels.length).toBe(2);
    expect(longestGapMs()).toBeLessThan(800);
    expectNothingLost();
  });

  test('while no ack can get back, inputs keep arriving by the socket', () => {
    const { net, play, expectNothingLost, longestGapMs } = playing();
    play(2000);
    const downward = [net.channels[0].link.server, net.sockets[0].server];
    const sends = downward.map(({ send }) => send);
    for (const link of downward) link.send = () => {};
    play(2000);
    for (const [i, link] of downward.entries()) link.send = sends[i];
    play(1000);
    expect(longestGapMs()).toBeLessThanOrEqual(120);
    expectNothingLost();
  });

  test('a lost socket is replaced while play goes on over the channel', () => {
    const { net, play, links, expectNothingLost, longestGapMs } = playing();
    play(2000);
    net.sockets[0].dead = true;
    play(8000);
    expect([net.sockets.length, net.channels.length]).toEqual([2, 1]);
    expect(links()).toEqual(ON_CHANNEL);
    expect(longestGapMs()).toBeLessThanOrEqual(50);
    expectNothingLost();
  });

  test('after a change of network both links are replaced', () => {
    const { net, play, links, expectNothingLost, longestGapMs } = playing();
    play(2000);
    net.sockets[0].dead = net.channels[0].dead = true;
    play(10_000);
    expect(links()).toEqual(ON_CHANNEL);
    expect(longestGapMs()).toBeLessThan(3200);
    expectNothingLost();
  });

  test('it survives 29 s with no network', () => {
    const { net, play, links, expectNothingLost } = playing();
    play(2000);
    net.sockets[0].dead = net.channels[0].dead = true;
    net.tcp = net.udp = false;
    play(29_000);
    net.tcp = net.udp = true;
    play(10_000);
    expect(links()).toEqual(ON_CHANNEL);
    expectNothingLost();
  });

  test('past the grace, each end is told once', () => {
    const { net, play } = playing();
    play(2000);
    const ends = [];
    for (const side of [net.client, net.server]) side.whenClosed(({ code }) => ends.push(code));
    net.tcp = net.udp = false;
    net.run(29_900);
    expect(ends).toEqual([]);
    net.run(300);
    expect(ends).toEqual(['timed-out', 'timed-out']);
    expect(net.acceptor.isIdle).toBe(true);
  });

  test('20% loss is no reason to leave the channel', () => {
    const { net, play, links } = playing({ loss: 0.2 });
    play(3000);
    for (let step = 0; step < 600; step++) {
      play(100);
      expect(links()).toEqual(ON_CHANNEL);
    }
    expect([net.sockets.length, net.channels.length]).toEqual([1, 1]);
  });

  test('no order of failures loses or repeats anything', () => {
    const failures = {
      socket: (net) => Object.assign(net.sockets.at(-1), { dead: true }),
      channel: (net) => Object.assign(net.channels.at(-1), { dead: true }),
      udp: (net) => Object.assign(net, { udp: !net.udp }),
      tcp: (net) => Object.assign(net, { tcp: !net.tcp }),
    };
    const step = fc.tuple(fc.constantFrom(...Object.keys(failures)), fc.nat(250));
    fc.assert(
      fc.property(fc.array(step, { maxLength: 8 }), (steps) => {
        const { net, play, links, expectNothingLost } = playing({ loss: 0.1 });
        for (const [name, tens] of steps) {
          failures[name](net);
          play(10 * tens);
        }
        net.tcp = net.udp = true;
        play(20_000);
        expect(links()).toEqual(ON_CHANNEL);
        expectNothingLost();
      }),
      { seed: 1, numRuns: 40 },
    );
  });
});

describe('the handshake', () => {
  const hello = (changes) =>
    JSON.stringify({ type: 'hello', version: 2, definition: 'a', ...changes });

  function answerTo(text) {
    const net = internet();
    const socket = net.openSocket();
    const answers = [];
    socket.onOpen = () => socket.sendText(text);
    socket.onText = (answer) => answers.push(JSON.parse(answer));
    net.run(200);
    return answers;
  }

  test("carries the client's request, and the server's reply", () => {
    const onConnection = (_, handshake) => {
      handshake.reply = { room: `${handshake.request.room}2` };
    };
    const net = internet({ dial: { request: { room: 'red' } }, accept: { onConnection } });
    net.run(200);
    expect(net.reply.room).toBe('red2');
  });

  test.each([
    ['definition-mismatch', { dial: { definition: 'b' } }, /Reload the page/],
    ['server-full', { accept: { maxConnections: 0 } }, /Try again later/],
    [
      'room-full',
      {
        accept: {
          onConnection() {
            throw new ConnectionError('room-full', 'No seat.');
          },
        },
      },
      /No seat/,
    ],
  ])('fails with %s', (code, options, advice) => {
    const net = internet(options);
    net.run(200);
    expect(net.error).toBeInstanceOf(ConnectionError);
    expect(net.error).toMatchObject({ code, message: expect.stringMatching(advice) });
    expect(net.acceptor.isIdle).toBe(true);
  });

  test('fails after 5 s when nothing answers', () => {
    const net = internet();
    net.tcp = false;
    net.run(6000);
    expect(net.error.code).toBe('unreachable');
    expect(net.failedAt).toBeLessThan(5100);
  });

  test.each([
    ['protocol-mismatch', hello({ version: 1 })],
    ['timed-out', hello({ token: 'a guess' })],
    ['bad-peer', hello({ token: { length: 1 } })],
    ['bad-peer', hello({ request: JSON.parse(`${'['.repeat(40)}${']'.repeat(40)}`) })],
    ['bad-peer', 'null'],
    ['bad-peer', '{"type":"constructor"}'],
    ['bad-peer', '['],
  ])('answers %s to %s', (code, text) => {
    expect(answerTo(text)).toEqual([{ type: 'bye', code, message: expect.any(String) }]);
  });

  test('drops a socket that says nothing', () => {
    const net = internet();
    net.openSocket();
    net.run(5200);
    expect(net.sockets[0].server.closed).toBe(true);
  });
});

test('no address that a client names reaches the peer connection', () => {
  const offer = description([
    'a=candidate:1 1 udp 2113937151 169.254.169.254 80 typ host',
    'a=candidate:2 1 udp 2113937151 victim.local 53 typ host',
    'a=rtcp:9 IN IP4 198.51.100.7',
  ]);
  const net = internet({ offer });
  net.run(1000);
  expect(net.offersSeen).toEqual([expect.stringContaining('a=ice-ufrag:abcd\r\n')]);
  expect(net.offersSeen[0]).not.toMatch(/candidate|victim|169\.254|198\.51|203\.0/);
  expect(net.answersSeen[0].match(/a=candidate.*/g)).toEqual([
    'a=candidate:1 1 UDP 2130706431 192.0.2.1 4000 typ host',
  ]);
});

test('a flood of offers costs only a few peer connections', () => {
  const net = internet();
  net.run(1000);
  const offer = JSON.stringify({ type: 'offer', attempt: 9, sdp: description() });
  for (let i = 0; i < 150; i++) net.sockets[0].client.sendText(offer);
  net.run(100);
  expect(net.offersSeen.length).toBeLessThanOrEqual(6);
});

test('either end can close, and the other is told why', () => {
  const leaving = playing().net;
  leaving.client.close(leaving.now());
  leaving.run(100);
  expect(leaving.server.closeReason.code).toBe('closed');

  const stopping = playing().net;
  stopping.acceptor.close(stopping.now());
  stopping.run(100);
  expect(stopping.client.closeReason.code).toBe('server-closed');
});

test('a client that was put out while its socket was down learns why when it is back', () => {
  const { net, play } = playing();
  play(1000);
  net.sockets[0].dead = true;
  net.server.abort(new ConnectionError('refused', 'Be nice.'));
  net.run(4000);
  expect(net.client.closeReason).toMatchObject({ code: 'refused', message: 'Be nice.' });
});

test('options that could never work are refused at once', () => {
  expect(() => internet({ accept: { graceMs: Number.POSITIVE_INFINITY } })).toThrow(
    'graceMs is Infinity',
  );
  expect(() => internet({ dial: { request: 5 } })).toThrow('The option request has the wrong type');
});
