// One WebSocket to a server, carrying a payload in each binary message. docs/transport.md gives its rules.
import { type LinkConditions, LinkSimulator, type Timed } from "./link_simulator.js";

export type SocketClass = new (url: string, protocols: string[]) => WebSocket;

export interface Traffic {
  bytesSent: number;
  bytesReceived: number;
}

export interface SocketSetup {
  url: string;
  ticket: string;
  /** By default, the platform's. */
  WebSocket?: SocketClass;
  now: () => number;
  link: () => LinkConditions;
  traffic: Traffic;
  /** Called when something arrives, which a hidden page gets at once although its timers are held back. */
  wake: () => void;
}

/** Until the server has told its own. */
const defaultTimeoutMs = 5000;
/** A longer gap between updates is a pause. A hidden page's timers can be a second apart. */
const longestUsualGapMs = 1500;
/** How long after a pause the messages that were held back during it are still coming. */
const backlogMs = 100;
const keepAliveMs = 250;
/** With more than this unsent, a payload is dropped: a newer one will say the same. */
const maxBufferedBytes = 65_536;
const closeCodes = { leaving: 1000, dropping: 4000, refused: 4001 };

export class Socket {
  /** Why it ended, once it has. */
  failure?: string;
  /** Whether the server has taken the ticket. */
  accepted = false;
  /** The silence that ends it. */
  timeoutMs = defaultTimeoutMs;

  private readonly socket: WebSocket;
  private readonly up: LinkSimulator;
  private readonly down: LinkSimulator;
  private lastHeard: number;
  private lastSent = 0;
  private lastUpdate: number;
  private pause = { began: 0, backlogUntil: -Infinity };

  constructor(private readonly setup: SocketSetup) {
    this.up = new LinkSimulator(setup.link);
    this.down = new LinkSimulator(setup.link);
    this.lastHeard = this.lastUpdate = setup.now();
    this.socket = new (setup.WebSocket ?? WebSocket)(setup.url, ["matchwood", `ticket.${setup.ticket}`]);
    this.socket.binaryType = "arraybuffer";
    this.socket.onmessage = ({ data }: MessageEvent<unknown>) => {
      if (this.failure !== undefined || typeof data === "string") return;
      const bytes = new Uint8Array(data as ArrayBuffer);
      this.accepted = true;
      this.lastHeard = setup.now();
      setup.traffic.bytesReceived += bytes.length;
      if (bytes.length > 0) this.down.send(bytes, this.lastHeard);
      setup.wake();
    };
    // A close always follows an error, but Node throws an error that has no listener.
    this.socket.onerror = () => undefined;
    this.socket.onclose = ({ code }) => {
      const lost = this.accepted ? "the connection was lost" : `no WebSocket connection to ${setup.url}`;
      this.failure ??= code === closeCodes.refused ? "the server refused the ticket" : lost;
      setup.wake();
    };
  }

  receive(now: number): Timed | undefined {
    return this.down.receive(now);
  }

  send(payload: Uint8Array, now: number): void {
    this.up.send(payload, now);
  }

  /** Sends what is due, keeps the connection alive, and gives up on a silent one. */
  update(now: number): void {
    if (this.failure !== undefined) return;
    for (let due = this.up.receive(now); due; due = this.up.receive(now)) this.write(due.bytes, now);
    if (now - this.lastSent >= keepAliveMs) this.write(new Uint8Array(), now);
    this.discountPause(now);
    if (now - this.lastHeard < this.timeoutMs) return;
    this.failure = "the server fell silent";
    this.close(false);
  }

  /** Unless it is `leaving`, the server keeps the seat for a resume. */
  close(leaving: boolean): void {
    this.failure ??= "the connection was closed";
    this.socket.close(leaving ? closeCodes.leaving : closeCodes.dropping);
  }

  /**
   * What waited during a pause shows only that the server was there when it began. So a pause as long as the
   * timeout ends the connection at once, as it has on the server.
   */
  private discountPause(now: number): void {
    if (now - this.lastUpdate > longestUsualGapMs)
      this.pause = { began: this.lastUpdate, backlogUntil: now + backlogMs };
    if (now < this.pause.backlogUntil) this.lastHeard = Math.min(this.lastHeard, this.pause.began);
    this.lastUpdate = now;
  }

  private write(bytes: Uint8Array, now: number): void {
    if (this.socket.readyState !== this.socket.OPEN || this.socket.bufferedAmount > maxBufferedBytes) return;
    this.socket.send(bytes);
    this.lastSent = now;
    this.setup.traffic.bytesSent += bytes.length;
  }
}
