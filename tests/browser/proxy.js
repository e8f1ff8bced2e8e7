import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Passes TCP on to `url`. `cut(true)` holds everything back, and `sever()` breaks each connection. */
export async function startProxy(url) {
  const sockets = new Set();
  let isCut = false;
  const proxy = createServer((near) => {
    const far = connect(new URL(url).port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(
        from
          .on("data", (bytes) => to.write(bytes))
          .on("end", () => to.end())
          .on("error", () => to.destroy()),
      );
      from.unref();
      if (isCut) from.pause();
    }
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  proxy.unref();
  const cut = (now) => ((isCut = now), sockets.forEach((socket) => (now ? socket.pause() : socket.resume())));
  return {
    url: `http://127.0.0.1:${proxy.address().port}`,
    cut,
    sever: () => sockets.forEach((socket) => socket.destroy()),
  };
}
