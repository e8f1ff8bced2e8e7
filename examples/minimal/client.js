// A whole client for the server beside it. Run it with: node client.js [URL]
import { Client } from "@matchwood/client";

const client = new Client({ url: process.argv[2] ?? "http://127.0.0.1:7780" });
client.replica.on("spawn", (dot) => console.log(`player ${dot.owner} is here`));
client.replica.on("change", (dot) => console.log(dot.id, dot.get("position")));
client.on("ended", ({ reason }) => console.log(reason));

await client.join({ match: "minimal" });
client.setInput({ dx: 1 });
setTimeout(() => client.leave(), 1000);
