// node bots.js PORT COUNT: bots that speak Colyseus's protocol without decoding its patches. Once all have
// joined, it answers each line of its input with a line of JSON about the time since the last one.
import { connect } from "node:net";
import { createInterface } from "node:readline";

const port = Number(process.argv[2]);
const count = Number(process.argv[3]);

const Opcode = { binary: 2, ping: 9, pong: 10 };
const Code = { joinRoom: 10, roomState: 14, roomPatch: 15, roomBytes: 17 };

const readBuffer = Buffer.allocUnsafe(1 << 16);
let patchBytes = 0;

/** A short masked WebSocket frame. Libraries would cost the bots more CPU than the server has. */
function frame(opcode, payload) {
  const mask = 0x11;
  return Buffer.from([
    128 | opcode,
    128 | payload.length,
    mask,
    mask,
    mask,
    mask,
    ...payload.map((byte) => byte ^ mask),
  ]);
}

class Bot {
  heading = Math.random() * 2 * Math.PI;
  aim = Math.floor(Math.random() * 256);
  upgraded = false;
  unread = null;

  async join() {
    const reply = await fetch(`http://127.0.0.1:${port}/matchmake/joinOrCreate/arena`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: "{}",
    });
    const { processId, roomId, sessionId } = await reply.json();
    const onread = { buffer: readBuffer, callback: (size) => this.read(readBuffer.subarray(0, size)) };
    this.socket = connect({ port, host: "127.0.0.1", noDelay: true, onread });
    this.socket.write(
      `GET /${processId}/${roomId}?sessionId=${sessionId} HTTP/1.1\r\nHost: 127.0.0.1\r\n` +
        "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n" +
        "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n",
    );
    await new Promise((resolve) => (this.onState = resolve));
  }

  read(arrived) {
    const bytes = this.unread ? Buffer.concat([this.unread, arrived]) : arrived;
    let at = this.upgraded ? 0 : bytes.indexOf("\r\n\r\n") + 4;
    this.upgraded = true;
    while (bytes.length - at >= 2) {
      const headerSize = bytes[at + 1] === 126 ? 4 : 2;
      if (bytes.length - at < headerSize) break;
      const size = headerSize === 4 ? bytes.readUInt16BE(at + 2) : bytes[at + 1];
      if (bytes.length - at < headerSize + size) break;
      this.handle(bytes[at] & 15, bytes[at + headerSize] & 31, size);
      at += headerSize + size;
    }
    this.unread = at < bytes.length ? Buffer.from(bytes.subarray(at)) : null;
  }

  handle(opcode, code, size) {
    if (opcode === Opcode.ping) this.socket.write(frame(Opcode.pong, []));
    else if (code === Code.joinRoom) this.socket.write(frame(Opcode.binary, [Code.joinRoom]));
    else if (code === Code.roomState) this.onState();
    else if (code === Code.roomPatch) patchBytes += size;
  }

  sendInput() {
    this.heading += (Math.random() - 0.5) * 0.2;
    this.aim = (this.aim + Math.round(Math.random() * 8 - 4)) & 255;
    const [x, y] = [Math.cos(this.heading) * 127, Math.sin(this.heading) * 127];
    this.socket.write(frame(Opcode.binary, [Code.roomBytes, 0, x & 255, y & 255, this.aim]));
  }
}

// Inputs are spread evenly over the thirtieth of a second between two of them.
const phases = Array.from({ length: 33 }, () => []);
let turn = 0;
const start = performance.now();
setInterval(() => {
  const due = ((performance.now() - start) * 30 * phases.length) / 1000;
  for (turn = Math.max(turn, Math.floor(due) - 2 * phases.length); turn < due; turn++) {
    for (const bot of phases[turn % phases.length]) bot.sendInput();
  }
}, 1);

let started = 0;
async function joinSome() {
  while (started < count) {
    const phase = phases[started++ % phases.length];
    const bot = new Bot();
    await bot.join();
    phase.push(bot);
  }
}
await Promise.all(Array.from({ length: 8 }, joinSome));

createInterface({ input: process.stdin })
  .on("line", () => {
    console.log(JSON.stringify({ bytes: patchBytes }));
    patchBytes = 0;
  })
  .on("close", () => process.exit(0));
