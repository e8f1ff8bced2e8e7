// A client's ways to its server: it opens connections, and closes them.
import { Malformed } from "../protocol/bits.js";
import { type Hello, writeHello } from "../protocol/control.js";
import { MatchwoodError } from "../protocol/join.js";
import type { MessageStreams } from "../transport/message_stream.js";
import { ServerConnection, type SessionHeader } from "../transport/server_connection.js";
import { Socket, type SocketSetup } from "../transport/socket.js";
import type { Api } from "./api.js";
import type { ClientStats } from "./options.js";

const closingPatienceMs = 2000;

export class Connector {
  private closing?: {
    connection: ServerConnection;
    header: SessionHeader;
    giveUpAt: number;
    done: () => void;
  };

  constructor(
    private readonly api: Api,
    private readonly setup: Omit<SocketSetup, "url" | "ticket" | "traffic">,
    private readonly stats: ClientStats,
  ) {}

  /** Connections follow one another, so none is opened while this is true. */
  get isClosing(): boolean {
    return this.closing !== undefined;
  }

  open(
    ticket: string,
    streams: MessageStreams,
    about: Pick<Hello, "predicts" | "schemaDigest">,
  ): ServerConnection | MatchwoodError {
    const { count: received, partialBytes: partial } = streams.incoming;
    const hello = writeHello({ ...about, stream: streams.id, received, partial });
    try {
      const socket = new Socket({ ...this.setup, url: this.api.socketUrl, ticket, traffic: this.stats });
      return new ServerConnection(socket, this.stats, streams, hello);
    } catch (error) {
      return new MatchwoodError("bad_request", `no WebSocket with this url and ticket: ${String(error)}`);
    }
  }

  /** Says goodbye, once `pollClosing` has delivered the last reliable messages or given up on them. */
  close(connection: ServerConnection, header: SessionHeader, now: number, done: () => void): void {
    connection.flush(now, header);
    this.closing = { connection, header, giveUpAt: now + closingPatienceMs, done };
    if (!connection.isDelivering) this.finishClosing(connection);
  }

  pollClosing(now: number): void {
    if (!this.closing) return;
    const { connection, header, giveUpAt } = this.closing;
    try {
      while (connection.receive(now));
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
    }
    connection.flush(now, header);
    if (!connection.isDelivering || now >= giveUpAt) this.finishClosing(connection);
  }

  private finishClosing(connection: ServerConnection): void {
    connection.close(true);
    this.closing?.done();
    this.closing = undefined;
  }
}
