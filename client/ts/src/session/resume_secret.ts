// The secret that reclaims a seat, and its copy in the game's storage.
import type { ClientOptions } from "./options.js";

export class ResumeSecret {
  private secret = "";
  /** What this client last read from the storage or wrote to it. */
  private stored?: string | null;

  constructor(
    private readonly storage: ClientOptions["storage"],
    private readonly key: string,
  ) {}

  /** Empty when there is none. */
  get value(): string {
    return this.secret;
  }

  load(): string | null | undefined {
    return (this.stored = this.storage?.getItem(this.key));
  }

  save(secret: string): void {
    this.secret = secret;
    if (secret) this.storage?.setItem(this.key, (this.stored = secret));
  }

  /** Leaves the storage as it is. */
  forget(): void {
    this.secret = "";
  }

  /** Tabs can share a storage, and the secret there may be that of one which has taken the seat over. */
  erase(): void {
    if (this.storage && this.storage.getItem(this.key) === this.stored) this.storage.removeItem(this.key);
  }
}
