// What one match spends, in time and in bytes, on all its players or on the viewer alone.
import type { MatchDetail, Profile } from "../answers.js";
import type { Api } from "../api.js";
import { byId, setText } from "../dom.js";
import type { ViewerChoice } from "../world/viewer_choice.js";
import { Averages } from "./averages.js";
import { ByteCosts } from "./byte_costs.js";
import { TimeCosts } from "./time_costs.js";

const profileMs = 1000;
/** After so long without a profile, the earlier ones are no longer of the last few seconds. */
const longestBreakMs = 3000;

export class Costs {
  private readonly averages = new Averages();
  private readonly time = new TimeCosts();
  private readonly bytes: ByteCosts;
  private last: { player?: number; asked: number } = { asked: 0 };

  constructor(private readonly viewer: ViewerChoice) {
    this.bytes = new ByteCosts(this.averages, (id) => viewer.labelOf(id));
    const span = byId("span") as HTMLSelectElement;
    const cover = (): void => {
      this.averages.cover(Number(span.value));
      this.show();
    };
    span.onchange = cover;
    cover();
  }

  noteSystems(match: MatchDetail): void {
    this.time.noteSystems(match);
  }

  async read(api: Api, path: string): Promise<void> {
    const [{ player }, asked] = [this.viewer, Date.now()];
    const profile = await api.get<Profile>(`${path}/profile`, { ms: profileMs, player });
    const follows = player === this.last.player && asked - this.last.asked < profileMs + longestBreakMs;
    if (!follows) this.averages.clear();
    this.last = { player, asked };
    this.averages.add(profile);
    this.show();
  }

  private show(): void {
    const { player } = this.last;
    const { seconds } = this.averages;
    setText(byId("byte-title"), player === undefined ? "Bytes" : `Bytes of ${this.viewer.labelOf(player)}`);
    setText(byId("span-note"), seconds > 0 ? `mean of ${Math.round(seconds)} s` : "");
    this.time.show(this.averages);
    this.bytes.show();
  }
}
