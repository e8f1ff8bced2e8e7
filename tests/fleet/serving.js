// What the stand-ins share: a JSON server on loopback, and certificates.
import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import { connect } from "node:tls";

/** `handle({method, url, body, request, response})` gives `[status, json]`, or nothing if it keeps the response. */
export async function serveJson(handle, tls) {
  const server = (tls ? https : http).createServer(tls ?? {}, async (request, response) => {
    const sent = await text(request).catch(() => "");
    const url = new URL(request.url, "http://stand-in");
    const body = sent ? JSON.parse(sent) : undefined;
    const answer = await handle({ method: request.method, url, body, request, response });
    if (answer)
      response.writeHead(answer[0], { "Content-Type": "application/json" }).end(JSON.stringify(answer[1]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  return {
    port,
    url: `${tls ? "https" : "http"}://127.0.0.1:${port}`,
    hangUp: () => server.closeAllConnections(),
    renew: ({ cert, key }) => server.setSecureContext({ ...tls, cert, key }),
    close: () => (server.close(), server.closeAllConnections()),
  };
}

/** Calls a JSON API. `options` are Node's, and may have `body`. Gives the answer, with `http` and `headers`. */
export async function callJson(url, { body, ...options } = {}) {
  const request = (url.startsWith("https") ? https : http).request(url, {
    method: body ? "POST" : "GET",
    agent: false,
    ...options,
  });
  const [response] = await once(request.end(body && JSON.stringify(body)), "response");
  return { ...(await json(response)), http: response.statusCode, headers: response.headers };
}

/** A self-signed certificate for 127.0.0.1, as NAME.crt and NAME.key. */
export function makeCertificate(folder, name) {
  const [certFile, keyFile] = ["crt", "key"].map((kind) => join(folder, `${name}.${kind}`));
  const how =
    "req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...how.split(" "), "-subj", `/CN=${name}`, "-out", certFile, "-keyout", keyFile], {
    stdio: "pipe",
  });
  return { certFile, keyFile, cert: readFileSync(certFile), key: readFileSync(keyFile) };
}

/** The fingerprint of the certificate that a new connection to `url` is shown. */
export async function certificateAt(url) {
  const { hostname: host, port } = new URL(url);
  const socket = connect({ host, port, rejectUnauthorized: false });
  await once(socket, "secureConnect");
  const { fingerprint256 } = socket.getPeerCertificate();
  socket.destroy();
  return fingerprint256;
}

export const fingerprintOf = ({ cert }) => new X509Certificate(cert).fingerprint256;

/** For a program that cannot pick one itself. */
export async function freePort() {
  const { port, close } = await serveJson(() => [404, {}]);
  close();
  return port;
}
