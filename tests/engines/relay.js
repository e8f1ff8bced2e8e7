// A server behind a make-believe router, through which all of its UDP goes.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { startServer } from "../browser/rig.js";

async function bound(t) {
  const socket = createSocket("udp4");
  socket.bind(0, "127.0.0.1");
  await once(socket, "listening");
  t.after(() => socket.close());
  return socket;
}

/**
 * Gives the URL of a server for one client. The router loses datagrams of over `maxBytes`, and changes the client's
 * source port after every `portLifetime` that it sends.
 */
export async function serveBehindRouter(
  t,
  target,
  { maxBytes = Infinity, portLifetime = Infinity },
  ...flags
) {
  const [front, ...ports] = await Promise.all(Array.from({ length: 9 }, () => bound(t)));
  const server = await startServer(target, [
    "--public-address",
    `127.0.0.1:${front.address().port}`,
    ...flags,
  ]);
  t.after(server.stop);
  const serverPort = Number(/udp=\S+:(\d+)/.exec(server.output())[1]);

  let [sent, client] = [0, undefined];
  const current = () => ports[Math.floor(sent / portLifetime) % ports.length];
  front.on("message", (bytes, from) => {
    [sent, client] = [sent + 1, from];
    if (bytes.length <= maxBytes) current().send(bytes, serverPort, "127.0.0.1");
  });
  for (const port of ports) {
    port.on("message", (bytes) => {
      if (port === current() && bytes.length <= maxBytes) front.send(bytes, client.port, "127.0.0.1");
    });
  }
  return server.url;
}
