// The panels that look into a world, whether of a live match or of a recording's tick: the map, the list of
// entities and the one that is followed. Its owner reads them when it likes, and shows what was read.
import type { EntityPage, Person } from "../answers.js";
import type { Api } from "../api.js";
import { labelOf } from "../format.js";
import { WorldMap } from "../map/map.js";
import { readMap } from "../map/survey.js";
import type { Place } from "../place.js";
import { EntityCard } from "./entity_card.js";
import { EntityList } from "./entity_list.js";
import { ViewerChoice } from "./viewer_choice.js";

export class WorldView {
  readonly viewer: ViewerChoice;
  private readonly card: EntityCard;
  private readonly list: EntityList;
  readonly map: WorldMap;
  private awaitedPlayer: number | undefined;

  /** `refresh` is called when what should be read has changed. `absent` is said of an entity that is not there. */
  constructor(life: AbortSignal, place: Place, absent: string, refresh: () => void) {
    const follow = (id: number): void => this.card.follow(id);
    this.viewer = new ViewerChoice(place.as, refresh);
    this.card = new EntityCard(absent, refresh);
    this.list = new EntityList(refresh, follow);
    this.map = new WorldMap(life, follow);
    this.awaitedPlayer = place.player;
    const { entity } = place;
    if (entity !== undefined) queueMicrotask(() => follow(entity));
  }

  get place(): Place {
    const { wanted } = this.card;
    return { as: this.viewer.chosen, entity: wanted?.by === "id" ? wanted.number : undefined };
  }

  /** The one whose row stands out among the players. */
  get playerInQuestion(): number | undefined {
    return this.list.owner ?? this.viewer.chosen;
  }

  /** `viewers` are those of `people` who have a view. */
  showPeople(people: Person[], viewers: Person[]): void {
    this.viewer.offer(viewers);
    this.map.name(people);
    const awaited = people.find(({ id }) => id === this.awaitedPlayer);
    if (awaited) this.showPlayer(awaited);
    else if (this.awaitedPlayer !== undefined) this.card.clear(`Player #${this.awaitedPlayer} has left.`);
    this.awaitedPlayer = undefined;
  }

  /** Follows the player's entity, and lists all that it owns. */
  showPlayer(person: Person): void {
    this.list.keepTo(person);
    if (person.entity === null) this.card.clear(`${labelOf(person)} has no entity.`);
    else this.card.follow(person.entity);
  }

  async readEntities(api: Api, path: string): Promise<() => void> {
    const { player } = this.viewer;
    const { wanted, query } = this.card;
    const one = query && (await api.get<EntityPage>(`${path}/entities`, { ...query, player }));
    const page = await api.get<EntityPage>(`${path}/entities`, this.list.query(player));
    return () => {
      if (wanted) this.card.show(wanted, one?.entities.at(0), this.viewer.labelOf(player ?? 0));
      this.list.show(page, this.card.present);
      this.map.choose(this.card.present);
    };
  }

  async readMap(api: Api, path: string, progress: () => void): Promise<{ pages: number; show: () => void }> {
    const map = await readMap(api, path, this.viewer.player, progress);
    return { pages: map.pages, show: () => this.map.show(map) };
  }
}
