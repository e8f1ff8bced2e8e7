import { Client } from "@matchwood/client";

const client = new Client({ url: location.origin });
await client.join({ match: "lobby" });
document.title = "In the lobby";
