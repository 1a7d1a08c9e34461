/** The client's side of signaling: the handshake, then a new socket whenever one is needed. */
import { Connection, type ConnectionOptions } from '../connection.js';
import { ConnectionError, messageOf } from '../errors.js';
import type { Channel, Socket } from '../links/link.js';
import { ChannelDialer } from './channel-dialer.js';
import {
  checkName,
  decodeSignal,
  encodeSignal,
  PROTOCOL_VERSION,
  type Signal,
  type Welcome,
} from './signals.js';

const HANDSHAKE_MS = 5000;
/** After a change of network the old links fail in silence, so a new socket is tried beside them. */
const REDIAL_AFTER_SILENCE_MS = 2500;
const REDIAL_INTERVAL_MS = 1000;

/** How a browser, Node or a test makes links. */
export interface Platform {
  openSocket(url: string): Socket;
  offerChannel(): Channel;
}

export interface DialOptions extends Pick<ConnectionOptions, 'onError'> {
  /** The server's address, such as `http://localhost:4000`. */
  readonly url: string;
  /** Names what the bytes mean. The server refuses any but its own. */
  readonly definition: string;
  /** Null is the same as none, as `URLSearchParams.get` gives it. */
  readonly room?: string | null;
  /** `false` keeps the connection on the WebSocket. Default `true`. */
  readonly dataChannel?: boolean;
}

export interface DialListener {
  /** Runs before the first packet is read. */
  onConnect(connection: Connection, room: string | undefined, nowMs: number): void;
  onFail(error: ConnectionError): void;
}

export class Dialer {
  private connection: Connection | undefined;
  private channels: ChannelDialer | undefined;
  private token: string | undefined;
  private socket: Socket | undefined;
  /** A socket that has not been welcomed yet. */
  private dialing: Socket | undefined;
  private dialedAtMs = Number.NEGATIVE_INFINITY;
  private failed = false;

  constructor(
    private readonly platform: Platform,
    private readonly options: DialOptions,
    private readonly listener: DialListener,
  ) {
    checkName('definition', options.definition);
    checkName('room', options.room ?? '');
  }

  /** The first call dials. */
  update(nowMs: number): void {
    const { connection } = this;
    connection?.update(nowMs);
    if (this.failed || connection?.state === 'closed') return;

    const sinceDialMs = nowMs - this.dialedAtMs;
    const silentMs = connection?.silentForMs(nowMs) ?? 0;
    if (this.dialing) {
      if (sinceDialMs > HANDSHAKE_MS) this.abandonDial(`no answer in ${HANDSHAKE_MS / 1000} s`);
    } else if (!this.socket || silentMs > REDIAL_AFTER_SILENCE_MS) {
      if (sinceDialMs >= REDIAL_INTERVAL_MS) this.dial(nowMs);
    }
    this.channels?.update(nowMs, this.socket !== undefined && !this.dialing);
  }

  private dial(nowMs: number): void {
    const { url, definition } = this.options;
    const room = this.options.room ?? undefined;
    this.dialedAtMs = nowMs;
    try {
      const socket = this.platform.openSocket(url);
      this.dialing = socket;
      socket.onOpen = () => {
        const { token } = this;
        socket.sendText(
          encodeSignal({ type: 'hello', version: PROTOCOL_VERSION, definition, room, token }),
        );
      };
      socket.onText = (text, atMs) => this.handle(decodeSignal(text), socket, atMs);
      socket.onClose = (reason) => this.abandonDial(reason);
    } catch (error) {
      this.abandonDial(messageOf(error));
    }
  }

  private abandonDial(reason: string): void {
    this.dialing?.close();
    this.dialing = undefined;
    if (this.connection) return;
    const advice = 'Check the address, and that the server is running and allows this page.';
    this.end(
      new ConnectionError('unreachable', `Cannot reach ${this.options.url}: ${reason}. ${advice}`),
    );
  }

  private handle(signal: Signal | undefined, socket: Socket, nowMs: number): void {
    if (signal?.type === 'welcome' && socket === this.dialing) {
      this.adopt(socket, signal, nowMs);
    } else if (signal?.type === 'answer') {
      this.channels?.acceptAnswer(signal);
    } else if (signal?.type === 'bye') {
      this.end(new ConnectionError(signal.code, signal.message));
    } else {
      const message = `${this.options.url} does not speak Tautline's protocol. Check the address.`;
      this.end(new ConnectionError('bad-peer', message));
    }
  }

  private adopt(socket: Socket, welcome: Welcome, nowMs: number): void {
    const isFirst = !this.connection;
    const connection = this.connection ?? this.open(welcome, nowMs);
    this.dialing = undefined;
    this.socket = socket;
    connection.attach(socket, nowMs, () => {
      this.socket = undefined;
    });
    this.channels?.startOver();
    if (isFirst) this.listener.onConnect(connection, welcome.room, nowMs);
    this.update(nowMs);
  }

  private open({ token, graceMs }: Welcome, nowMs: number): Connection {
    const connection = new Connection(nowMs, { graceMs, onError: this.options.onError });
    this.connection = connection;
    this.token = token;
    const signal = (sent: Signal): void => this.socket?.sendText(encodeSignal(sent));
    connection.whenClosed(() => {
      this.dialing?.close();
      signal({ type: 'bye', code: 'closed', message: '' });
    });
    if (this.options.dataChannel === false) {
      connection.fallback = { code: 'disabled', message: 'The dataChannel option is false.' };
    } else {
      this.channels = new ChannelDialer(connection, () => this.platform.offerChannel(), signal);
    }
    return connection;
  }

  private end(error: ConnectionError): void {
    if (this.connection) {
      this.connection.abort(error);
      return;
    }
    this.failed = true;
    this.dialing?.close();
    this.listener.onFail(error);
  }
}
