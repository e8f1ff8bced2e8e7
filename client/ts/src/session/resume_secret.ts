// The secret that reclaims a seat, and its copy in the game's storage. There the URL of the server to which the
// match has moved, if it has, follows it after a space.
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

  load(): { resume?: string; movedTo?: string } {
    let stored: string | null | undefined;
    this.withStorage((storage) => (stored = storage.getItem(this.key)));
    this.stored = stored;
    const [resume, movedTo] = this.stored?.split(" ") ?? [];
    return { resume, movedTo };
  }

  save(secret: string, movedTo?: string): void {
    this.secret = secret;
    if (!secret) return;
    const stored = movedTo === undefined ? secret : `${secret} ${movedTo}`;
    this.withStorage((storage) => {
      storage.setItem(this.key, stored);
      this.stored = stored;
    });
  }

  /** Leaves the storage as it is. */
  forget(): void {
    this.secret = "";
  }

  /** Tabs can share a storage, and the secret there may be that of one which has taken the seat over. */
  erase(): void {
    this.withStorage((storage) => {
      if (storage.getItem(this.key) === this.stored) storage.removeItem(this.key);
    });
  }

  private withStorage(use: (storage: NonNullable<ClientOptions["storage"]>) => void): void {
    try {
      if (this.storage) use(this.storage);
    } catch {
      // A storage that is full or forbidden costs only the way back after a reload.
    }
  }
}
